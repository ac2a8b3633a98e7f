//===- Compile.cpp - The back end behind #ptxopt.target -------------------===//

#include "Compile.h"
#include "PtxOpt/Driver/CommandLine.h"
#include "PtxOpt/Pipeline/Extensions.h"
#include "SourceMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;

static FailureOr<CompileOptions> parseOptions(TargetAttr target,
                                              StringRef arguments, Log &log) {
  auto [storage, tokens] = gpu::TargetOptions::tokenizeCmdOptions(
      llvm::formatv("-arch={0} -O{1} {2} {3}", target.getChip(), target.getO(),
                    target.getOptions(), arguments));
  FailureOr<CompileOptions> options = CommandLine::parseOptions(tokens, log);
  if (failed(options))
    return failure();
  // The front end's context has one engine for remarks, which is not ours.
  if (options->remarks)
    return log.fatal("Use MLIR's --remarks-filter in place of --remarks");
  Extensions extensions{target.getPtxPasses().str(),
                        target.getSassPasses().str(),
                        target.getAllocatedPasses().str()};
  options->verifyEach |= !extensions.empty();
  options->pipeline.extend = std::move(extensions);
  return options;
}

static OwningOpRef<ModuleOp> import(Operation *source,
                                    ptx::ImportOptions options,
                                    PTXGenerator generatePTX) {
  std::optional<SourceMap> locations;
  FailureOr<SmallVector<char, 0>> ptx = generatePTX(locations);
  if (failed(ptx))
    return nullptr;
  StringRef text(ptx->data(), ptx->size());
  locations->setPTX(text);
  options.sourceLocations = false;
  OwningOpRef<ModuleOp> module =
      ptx::importPTX(text, SourceMap::ptxFile, source->getContext(), options);
  if (!module)
    return nullptr;
  locations->restore(*module);
  if (failed(linkSource(*module, source)))
    return nullptr;
  markSourceLines(*module);
  return module;
}

static DictionaryAttr describeKernels(ArrayRef<FunctionResources> functions,
                                      Builder builder) {
  auto count = [&](StringRef name, unsigned value) {
    return builder.getNamedAttr(name, builder.getI64IntegerAttr(value));
  };
  SmallVector<NamedAttribute> kernels;
  for (const FunctionResources &use : functions)
    if (use.isKernel)
      kernels.emplace_back(
          use.name,
          builder.getDictionaryAttr(
              {count("registers", use.registers),
               count("barriers", use.barriers), count("stack", use.stackBytes),
               count("static_shared", use.sharedBytes),
               count("spill_stores", use.spillStoreBytes),
               count("spill_loads", use.spillLoadBytes)}));
  return builder.getDictionaryAttr(kernels);
}

FailureOr<CompiledModule> ptxopt::compileGPUModule(Operation *source,
                                                   TargetAttr target,
                                                   StringRef arguments,
                                                   PTXGenerator generatePTX) {
  MLIRContext *context = source->getContext();
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  Log log(stream);
  FailureOr<Compilation> result = failure();
  if (auto options = parseOptions(target, arguments, log); succeeded(options))
    result = Compiler(*options, log, *context)
                 .compile(import(source, options->import, generatePTX));

  // The log has what the driver says, such as `-v`; passes use diagnostics.
  if (!messages.empty())
    (failed(result) ? emitError(source->getLoc())
                    : emitRemark(source->getLoc()))
        << StringRef(messages).rtrim();
  if (failed(result))
    return failure();
  return CompiledModule{{result->cubin.begin(), result->cubin.end()},
                        describeKernels(result->functions, Builder(context))};
}
