//===- Compile.cpp - The back end behind #ptxopt.target -------------------===//

#include "Compile.h"
#include "PtxOpt/Driver/CommandLine.h"
#include "PtxOpt/Pipeline/Extensions.h"
#include "PtxOpt/Support/Files.h"
#include "SourceMap.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;

static FailureOr<CompileOptions> parseOptions(TargetAttr target,
                                              StringRef arguments, Log &log,
                                              std::string &reportFile) {
  auto [storage, tokens] = gpu::TargetOptions::tokenizeCmdOptions(
      llvm::formatv("-arch={0} -O{1} {2} {3}", target.getChip(), target.getO(),
                    target.getOptions(), arguments));
  FailureOr<CompileOptions> options =
      CommandLine::parseOptions(tokens, log, &reportFile);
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
  // So that `--mlir-print-ir-after-all` and its kin reach our passes. It fails
  // only in a program that has no such flags.
  options->instrument = [](PassManager &manager) {
    (void)applyPassManagerCLOptions(manager);
  };
  options->import.sourceLocations = false;
  options->import.isRelocatable = options->emit.isRelocatable;
  return options;
}

/// Whether `--dynamic-shared` is given with no kernel's name.
static bool setsDynamicShared(const CompileOptions &options) {
  return llvm::any_of(options.pipeline.limits.limits, [](StringRef limit) {
    return limit.rsplit('=').first == setting::dynamicShared.getName();
  });
}

/// Leaves in `ptx` the text that the result is made from, unless it also has
/// ops that the front end wrote.
static OwningOpRef<ModuleOp> import(Operation *source,
                                    const CompileOptions &options,
                                    PTXGenerator generatePTX,
                                    std::string &ptx) {
  std::optional<SourceMap> locations;
  FailureOr<SmallVector<char, 0>> generated = generatePTX(locations);
  if (failed(generated))
    return nullptr;
  StringRef text(generated->data(), generated->size());
  locations->setPTX(text);
  OwningOpRef<ModuleOp> module = ptx::importPTX(
      text, SourceMap::ptxFile, source->getContext(), options.import);
  if (!module)
    return nullptr;
  locations->restore(*module);
  if (failed(linkSource(*module, source, !setsDynamicShared(options))))
    return nullptr;
  if (source->getRegion(0).getOps<ModuleOp>().empty())
    ptx = text;
  return module;
}

/// Outlining makes a module of each launch, and they share their options. So
/// among several, each puts its name before the file's extension.
static std::string getReportPath(gpu::GPUModuleOp module, StringRef file) {
  Block *parent = module->getBlock();
  if (!parent ||
      llvm::count_if(*parent, llvm::IsaPred<gpu::GPUModuleOp, gpu::BinaryOp>) <
          2)
    return file.str();
  std::string name = module.getName().str();
  llvm::replace(name, '/', '_');
  StringRef extension = llvm::sys::path::extension(file);
  return (file.drop_back(extension.size()) + "." + name + extension).str();
}

/// The standard output is the front end's, so with no file it is a remark.
static LogicalResult deliverReport(Operation *source, StringRef report,
                                   StringRef file) {
  if (file == "-") {
    emitRemark(source->getLoc()) << "PtxOpt's report:\n" << report.rtrim();
    return success();
  }
  std::string path = getReportPath(cast<gpu::GPUModuleOp>(source), file);
  if (llvm::Error error = writeFile(path, report))
    return emitError(source->getLoc())
           << "cannot write '" << path << "': " << toString(std::move(error));
  return success();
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
  std::string reportFile, ptx;
  if (auto options = parseOptions(target, arguments, log, reportFile);
      succeeded(options)) {
    OwningOpRef<ModuleOp> module = import(source, *options, generatePTX, ptx);
    result = Compiler(*options, log, *context).compile(std::move(module), ptx);
  }

  // The log has what the driver says, such as `-v`; passes use diagnostics.
  if (!messages.empty())
    (failed(result) ? emitError(source->getLoc())
                    : emitRemark(source->getLoc()))
        << StringRef(messages).rtrim();
  if (failed(result) ||
      (!result->report.empty() &&
       failed(deliverReport(source, result->report, reportFile))))
    return failure();
  return CompiledModule{{result->cubin.begin(), result->cubin.end()},
                        describeKernels(result->functions, Builder(context))};
}
