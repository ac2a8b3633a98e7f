//===- Compiler.h - From PTX text to a cubin --------------------*- C++ -*-===//

#ifndef PTXOPT_DRIVER_COMPILER_H
#define PTXOPT_DRIVER_COMPILER_H

#include "PtxOpt/Driver/Log.h"
#include "PtxOpt/Pipeline/Pipeline.h"
#include "PtxOpt/Report/Collector.h"
#include "PtxOpt/Target/Cubin/Emit.h"
#include "PtxOpt/Target/PTX/Import.h"
#include "PtxOpt/Tuning/TuningFile.h"
#include "llvm/Support/ThreadPool.h"

namespace ptxopt {

struct CompileOptions {
  ptx::ImportOptions import = {.sourceLocations = false};
  PipelineOptions pipeline;
  cubin::EmitOptions emit;
  /// If not empty, the only kernels to compile.
  std::vector<std::string> entries;
  std::optional<tuning::TuningFile> tuning;
  std::optional<report::Format> report;
  /// By function: the `register_ceiling` to take in the place of our estimate.
  llvm::StringMap<unsigned> registerCeilings;
  /// For `compileMatchingLaunches`: the path of NVIDIA's cubin of the input.
  std::string referenceCubin;
  /// Stop after the import.
  bool checkOnly = false;
  /// 0 lets the size of the input decide.
  unsigned numThreads = 0;
  /// If set, it may add instrumentation before the passes run.
  std::function<void(PassManager &)> instrument;

  bool verbose = false, remarks = false, timePasses = false, verifyEach = false;
  bool warnOnSpills = false, warnOnLocalMemory = false, warnOnDoubles = false;
};

struct FunctionResources {
  std::string name;
  bool isKernel;
  /// For a kernel, these three count its callees too.
  unsigned registers, barriers, stackBytes;
  unsigned frameBytes, sharedBytes, spillStoreBytes, spillLoadBytes;
  /// Whether the cubin bounds the size of a block.
  bool hasBlockSize;
  /// If its ceiling is an estimate that matters: the ceiling, and the count up
  /// to which no launch is at risk.
  struct Doubt {
    unsigned ceiling, safeRegisters;
    bool isHeldBack;
    Multiprocessor sm;
  };
  std::optional<Doubt> doubt;
  /// Whether it has slots in local memory only for want of `dynamic_shared`.
  bool wantsDynamicShared;
  bool waitsForOtherBlocks;
};

/// All are empty for `checkOnly`.
struct Compilation {
  std::vector<uint8_t> cubin;
  std::vector<FunctionResources> functions;
  /// Empty unless the options ask for one.
  std::string report;
};

/// What ptxas calls an input that is no file.
inline constexpr StringLiteral unnamedInput = "application ptx input";

/// One compilation. A program that is about to exit need not destroy it.
class Compiler {
public:
  Compiler(const CompileOptions &options, Log &log);
  /// Works in a front end's context, with its threads and diagnostic handlers.
  Compiler(const CompileOptions &options, Log &log, MLIRContext &context)
      : options(options), log(log), context(context) {}

  /// `text` is PTX, or a module of the ptx dialect.
  FailureOr<Compilation> compile(StringRef text, StringRef fileName);
  /// `input` is in the ptx dialect. Its fingerprints are those of `ptx`, if all
  /// of it was imported from that, and else those of its export.
  FailureOr<Compilation> compile(OwningOpRef<ModuleOp> input,
                                 StringRef ptx = {});

private:
  /// Prepares for the tuning file and the report. `ptx` is as for `compile`.
  LogicalResult identifyKernels(StringRef ptx);
  FailureOr<Compilation> compileModule();
  LogicalResult keepEntries();
  void warnAboutDoubles();
  void chooseThreads(size_t numFunctions);
  LogicalResult runPasses();
  std::vector<FunctionResources> getResources(const cubin::Cubin &cubin);
  void reportVariables(const cubin::Cubin &cubin);
  void report(const FunctionResources &function, const TargetInfo &target);

  const CompileOptions &options;
  Log &log;
  size_t textSize = 0;
  std::string exported;
  std::optional<ptx::Fingerprints> fingerprints;
  std::optional<report::Collector> collector;
  std::optional<llvm::DefaultThreadPool> threads;
  std::optional<MLIRContext> ownContext;
  MLIRContext &context;
  OwningOpRef<ModuleOp> module;
};

} // namespace ptxopt

#endif // PTXOPT_DRIVER_COMPILER_H
