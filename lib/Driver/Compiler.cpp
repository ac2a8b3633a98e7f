//===- Compiler.cpp - From PTX text to a cubin ----------------------------===//

#include "PtxOpt/Driver/Compiler.h"
#include "ApplyTuning.h"
#include "IRInput.h"
#include "PtxOpt/Analysis/LaunchLimits.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Target/PTX/Export.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using llvm::formatv;
using SM = Multiprocessor;

/// Below this size, starting threads and locking cost more than they save.
static constexpr size_t leastParallelBytes = 400 << 10;
static constexpr unsigned maxDefaultThreads = 8;

Compiler::Compiler(const CompileOptions &options, Log &log)
    : options(options), log(log),
      context(ownContext.emplace(MLIRContext::Threading::DISABLED)) {
  // The constructor leaves the locks around attributes and types in place.
  context.disableMultithreading();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [&log](Diagnostic &diagnostic) { log.report(diagnostic); });
}

LogicalResult Compiler::keepEntries() {
  if (options.entries.empty())
    return success();
  llvm::StringSet<> kept;
  for (auto kernel :
       llvm::make_early_inc_range(module->getOps<ptx::FuncOp>())) {
    if (!kernel.getKernel())
      continue;
    if (llvm::is_contained(options.entries, kernel.getSymName()))
      kept.insert(kernel.getSymName());
    else if (SymbolTable::symbolKnownUseEmpty(kernel, *module))
      kernel.erase();
  }
  for (const std::string &name : options.entries)
    if (!kept.contains(name))
      return log.fatal("Unknown function " + name);
  return success();
}

void Compiler::warnAboutDoubles() {
  module->walk([](ptx::Inst inst) {
    if (inst.has(ptx::Mod::F64))
      emitWarning(inst.getLoc(),
                  "Program is doing double precision computations");
  });
}

void Compiler::chooseThreads(size_t numFunctions) {
  unsigned count = options.numThreads;
  if (count == 0 && textSize >= leastParallelBytes)
    count = maxDefaultThreads;
  count = std::min<size_t>(count, numFunctions);
  if (count < 2 || threads || options.remarks || !ownContext)
    return;
  llvm::ThreadPoolStrategy strategy = llvm::hardware_concurrency(count);
  strategy.Limit = true;
  context.setThreadPool(threads.emplace(strategy));
}

LogicalResult Compiler::runPasses() {
  if (options.remarks &&
      failed(remark::enableOptimizationRemarks(
          context, /*streamer=*/nullptr,
          std::make_unique<remark::RemarkEmittingPolicyAll>(),
          {.passed = ".*", .missed = ".*", .analysis = ".*"},
          /*printAsEmitRemarks=*/true)))
    return failure();
  PassManager manager(&context, ModuleOp::getOperationName());
  manager.enableVerifier(options.verifyEach);
  if (collector)
    collector->instrument(manager);
  if (options.instrument)
    options.instrument(manager);
  if (options.timePasses)
    manager.enableTiming();
  std::string error;
  if (failed(buildPipeline(manager, options.pipeline, error)))
    return log.fatal(error);
  return manager.run(*module);
}

static void warnIfBudgetWasCut(sass::FuncOp function) {
  unsigned wanted = getSetting(function, setting::registerBudget).value_or(0);
  if (unsigned budget = function.getRegisterBudget().value_or(wanted);
      budget < wanted)
    emitWarning(function.getLoc())
        << "The register budget of " << wanted << " for entry "
        << function.getName() << " is cut to its limit of " << budget
        << "; --register-cap sets another limit";
}

static std::optional<FunctionResources::Doubt>
findDoubt(sass::FuncOp function, unsigned registers, bool isRelocatable) {
  if (!function->hasAttr(sass::guessedCeilingName) ||
      !(function.getKernel() || isRelocatable))
    return std::nullopt;
  sass::LaunchLimits launch(function);
  bool isHeldBack = function->hasAttr(sass::heldBackName);
  if (registers <= launch.getSafeRegisters() && !isHeldBack)
    return std::nullopt;
  return {{launch.ceiling, launch.getSafeRegisters(), isHeldBack,
           launch.resources.sm}};
}

std::vector<FunctionResources>
Compiler::getResources(const cubin::Cubin &cubin) {
  SymbolTable symbols(*module);
  std::vector<FunctionResources> list;
  for (const cubin::Function &function : cubin.functions) {
    if (function.isStub)
      continue;
    auto op = symbols.lookup<sass::FuncOp>(function.name);
    list.push_back(
        {function.name, function.isKernel, function.numRegisters,
         function.numBarriers, function.stackBytes, function.frameBytes,
         function.sharedBytes, op.getSpillStoreBytes(), op.getSpillLoadBytes(),
         function.maxThreads || function.requiredThreads,
         findDoubt(op, function.numRegisters, options.emit.isRelocatable),
         op.getKernel() && op.getSpillStoreBytes() &&
             !options.emit.isRelocatable &&
             !getSetting(op, setting::dynamicShared),
         op->hasAttr(sass::waitsName)});
  }
  return list;
}

/// ", 8 bytes smem", or nothing for no bytes.
static std::string describeBytes(uint64_t count, StringRef what) {
  return count ? formatv(", {0} bytes {1}", count, what).str() : "";
}

void Compiler::reportVariables(const cubin::Cubin &cubin) {
  using cubin::SegmentKind;
  log.info(Twine(cubin[SegmentKind::InitializedGlobals].size +
                 cubin[SegmentKind::ZeroedGlobals].size +
                 cubin[SegmentKind::Unified].size) +
           " bytes gmem" +
           describeBytes(cubin[SegmentKind::Constants].size, "cmem[3]"));
}

void Compiler::report(const FunctionResources &function,
                      const TargetInfo &target) {
  auto spills = formatv("{0} bytes spill stores, {1} bytes spill loads",
                        function.spillStoreBytes, function.spillLoadBytes);
  if (options.warnOnSpills && function.spillStoreBytes)
    log.warning("Registers are spilled to local memory in function '" +
                function.name + "', " + Twine(spills));
  if (options.warnOnLocalMemory && function.frameBytes)
    log.warning(formatv("Local memory used for function '{0}', size of stack "
                        "frame: {1} bytes",
                        function.name, function.frameBytes));
  if (!options.verbose)
    return;
  if (function.isKernel)
    log.info(formatv("Compiling entry function '{0}' for '{1}'", function.name,
                     target.name));
  log.info("Function properties for " + function.name);
  log.detail(Twine(function.frameBytes) + " bytes stack frame, " +
             Twine(spills));
  if (!function.isKernel)
    return;
  log.info(formatv("Used {0} registers, used {1} barriers{2}{3}",
                   function.registers, function.barriers,
                   describeBytes(function.stackBytes, "cumulative stack size"),
                   describeBytes(function.sharedBytes, "smem")));
  unsigned largest =
      getResidentWarps(target.sm, function.registers) * SM::warpSize;
  if (!function.hasBlockSize && largest < SM::maxBlockThreads)
    log.info("Launches with at most " + Twine(largest) + " threads per block");
  if (function.wantsDynamicShared)
    log.info(
        Twine("Spills might go to shared memory with --dynamic-shared=BYTES") +
        (function.hasBlockSize ? "" : " and --block-size=N"));
}

LogicalResult Compiler::identifyKernels(StringRef ptx) {
  if (!options.tuning && !options.report)
    return success();
  if (llvm::raw_string_ostream os(exported);
      ptx.empty() && failed(ptx::exportPTX(*module, os)))
    return failure();
  fingerprints.emplace(ptx.empty() ? StringRef(exported) : ptx, &context);
  if (options.tuning)
    applyTuning(*options.tuning, *fingerprints, *module);
  return success();
}

FailureOr<Compilation> Compiler::compile(StringRef text, StringRef fileName) {
  textSize = text.size();
  ptx::ImportOptions import = options.import;
  import.sourceLocations |= options.report.has_value();
  import.isRelocatable = options.emit.isRelocatable;
  import.beforeBodies = [&](size_t count) { chooseThreads(count); };
  bool isPTX = !isIRText(text);
  module = (isPTX ? ptx::importPTX : parseIR)(text, fileName, &context, import);
  if (!module || failed(identifyKernels(isPTX ? text : "")))
    return (void)log.checkErrors(), failure();
  if (!isPTX)
    markSourceLines(*module);
  if (options.report)
    collector.emplace(*module, text, fileName, isPTX);
  return compileModule();
}

FailureOr<Compilation> Compiler::compile(OwningOpRef<ModuleOp> input,
                                         StringRef ptx) {
  module = std::move(input);
  if (!module || failed(identifyKernels(ptx)))
    return (void)log.checkErrors(), failure();
  markSourceLines(*module);
  if (options.report)
    collector.emplace(*module, "", "", /*isPTX=*/false);
  return compileModule();
}

FailureOr<Compilation> Compiler::compileModule() {
  auto fail = [&] { return (void)log.checkErrors(), failure(); };
  if (failed(keepEntries()))
    return fail();
  if (options.warnOnDoubles)
    warnAboutDoubles();
  for (auto function : module->getOps<ptx::FuncOp>())
    if (unsigned ceiling = options.registerCeilings.lookup(function.getName()))
      setSetting(function, setting::registerCeiling, ceiling);

  Compilation result;
  if (!options.checkOnly) {
    chooseThreads(
        llvm::count_if(module->getOps<ptx::FuncOp>(),
                       [](ptx::FuncOp each) { return !each.isExternal(); }));
    if (failed(runPasses()))
      return fail();
    llvm::for_each(module->getOps<sass::FuncOp>(), warnIfBudgetWasCut);
    FailureOr<cubin::Cubin> cubin = cubin::emit(*module, options.emit);
    if (failed(cubin))
      return fail();
    result = {cubin::write(*cubin), getResources(*cubin)};
    if (options.verbose)
      reportVariables(*cubin);
    for (const FunctionResources &function : result.functions)
      report(function, *cubin->target);
    if (options.report) {
      llvm::raw_string_ostream os(result.report);
      print(collector->finish(*module, *cubin, options.emit, *fingerprints,
                              *options.report),
            *options.report, os);
    }
  }
  if (failed(log.checkErrors()))
    return failure();
  return result;
}
