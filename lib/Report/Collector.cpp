//===- Collector.cpp - Gathers a report while the passes run --------------===//
//
// The passes record their decisions. Pressure and recomputation are measured on
// the IR between passes, and the resources come from the cubin.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Report/Collector.h"
#include "Gather.h"
#include "PtxOpt/Report/Disassembly.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Support/SourceLocation.h"
#include "PtxOpt/Target/SASS/Encoding.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace ptxopt;
using namespace ptxopt::report;
using SM = Multiprocessor;

//===----------------------------------------------------------------------===//
// Source files
//===----------------------------------------------------------------------===//

static std::string toUTF8(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

static File splitLines(StringRef name, StringRef text) {
  File file{toUTF8(name)};
  text.consume_front("\xEF\xBB\xBF");
  for (StringRef line : llvm::split(text, '\n'))
    file.lines.push_back(toUTF8(line.rtrim()));
  return file;
}

/// Looks where the PTX says, and then beside the PTX.
static File readSource(StringRef name, StringRef ptxPath) {
  namespace path = llvm::sys::path;
  SmallString<128> beside = path::parent_path(ptxPath);
  path::append(beside, path::filename(name));
  for (StringRef candidate : {name, beside.str()})
    if (llvm::sys::fs::is_regular_file(candidate))
      if (auto buffer = llvm::MemoryBuffer::getFile(candidate))
        return splitLines(name, (*buffer)->getBuffer());
  return {toUTF8(name)};
}

unsigned report::getPTXLine(Location location) {
  FileLineColLoc found = location->findInstanceOf<FileLineColLoc>();
  location->walk([&](Location part) {
    auto place = dyn_cast<FileLineColLoc>(part);
    if (!place || place.getFilename() != dialectListing)
      return WalkResult::advance();
    found = place;
    return WalkResult::interrupt();
  });
  return found ? found.getLine() : 0;
}

/// The new lines come last in each location, so diagnostics do not move.
static std::string printAndLocate(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  AsmState::LocationMap places;
  AsmState state(module,
                 OpPrintingFlags().enableDebugInfo(false).assumeVerified(),
                 &places);
  module.print(os, state);
  MLIRContext *context = module.getContext();
  auto locate = [&](Location location, Operation *op) {
    auto [line, column] = places.lookup(op);
    return FusedLoc::get(
        context,
        {location, FileLineColLoc::get(context, dialectListing, line, column)});
  };
  module.walk([&](Operation *op) { op->setLoc(locate(op->getLoc(), op)); });
  module.walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(locate(argument.getLoc(), &block->front()));
  });
  return text;
}

Collector::Collector(ModuleOp module, StringRef text, StringRef fileName,
                     bool isPTX) {
  report.files.push_back(
      isPTX ? splitLines(fileName, text)
            : splitLines(dialectListing, printAndLocate(module)));
  DenseMap<StringAttr, unsigned> indices;
  module.walk([&](Operation *op) {
    FileLineColLoc source = getSourceLine(findSourceLocation(op->getLoc()));
    if (!source || source.getLine() == 0)
      return;
    StringAttr name = source.getFilename();
    auto [file, isNew] = indices.try_emplace(name, report.files.size());
    if (isNew)
      report.files.push_back(!isPTX && name == fileName
                                 ? splitLines(name, text)
                                 : readSource(name, fileName));
    report.sources[getPTXLine(op->getLoc())] = {file->second, source.getLine()};
  });
}

//===----------------------------------------------------------------------===//
// What the passes do
//===----------------------------------------------------------------------===//

namespace {
struct OpenDecisionLog : PassWrapper<OpenDecisionLog, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OpenDecisionLog)
  explicit OpenDecisionLog(DecisionTable &table) : table(table) {}
  void runOnOperation() override { getAnalysis<DecisionLog>().table = &table; }

  DecisionTable &table;
};
} // namespace

static Recomputation countComputations(sass::FuncOp function) {
  Recomputation counts;
  for (sass::Inst inst : function.getOps<sass::Inst>()) {
    ++counts.values;
    counts.globalLoads += inst.is(sass::Opcode::LDG);
  }
  return counts;
}

/// MLIR calls it on one thread at a time.
class Collector::Probe : public PassInstrumentation {
public:
  explicit Probe(Collector &collector) : collector(collector) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    auto function = dyn_cast<sass::FuncOp>(op);
    if (rematerializes(pass))
      before[op] = countComputations(function);
    if (pass->getArgument() == "sass-choose-budget" && function.getKernel() &&
        !function.isExternal())
      collector.pressures[function.getName()] =
          measurePressure(function, collector.report);
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    if (!rematerializes(pass))
      return;
    auto function = cast<sass::FuncOp>(op);
    Recomputation now = countComputations(function), then = before[op];
    // The pass also removes dead code.
    unsigned loads =
        now.globalLoads - std::min(now.globalLoads, then.globalLoads);
    collector.recomputations[function.getName()] += {
        std::max(now.values - std::min(now.values, then.values), loads), loads};
  }

private:
  static bool rematerializes(Pass *pass) {
    return pass->getArgument() == "sass-rematerialize";
  }

  Collector &collector;
  DenseMap<Operation *, Recomputation> before;
};

void Collector::instrument(PassManager &manager) {
  manager.addPass(std::make_unique<OpenDecisionLog>(decisions));
  manager.addInstrumentation(std::make_unique<Probe>(*this));
}

void Collector::addFunction(StringRef function, Kernel &kernel) {
  using Space = LocalArray::Space;
  const Decisions &decided = decisions[function];
  kernel.sharedSpillBytes += 4 * decided.sharedSpillWords;
  kernel.localSpillBytes += 4 * decided.localSpillWords;
  kernel.recomputed += recomputations.lookup(function);
  for (const Decisions::LocalVariable &variable : decided.localVariables) {
    LocalArray &array = kernel.localArrays.emplace_back(
        report.getPlace(getPTXLine(variable.use)), variable.bytes,
        Space::Registers, variable.whyNotRegisters);
    if (variable.whyNotRegisters.empty())
      continue;
    array.space =
        decided.whyFrameNotShared == "" ? Space::Shared : Space::Local;
    array.whyNotShared = decided.whyFrameNotShared.value_or("");
  }
}

//===----------------------------------------------------------------------===//
// What the cubin says
//===----------------------------------------------------------------------===//

static void addResources(const cubin::Function &function, sass::FuncOp op,
                         Kernel &kernel) {
  std::optional<unsigned> dynamicBytes = getSetting(op, setting::dynamicShared);
  BlockResources block = {
      getTarget(op).sm, SM::usualBlockThreads, function.numRegisters,
      function.sharedBytes + dynamicBytes.value_or(0), function.numBarriers};
  for (const auto &shape : {function.maxThreads, function.requiredThreads})
    if (shape) {
      block.threads = std::clamp<uint64_t>(
          llvm::product_of(*shape, uint64_t(1)), 1, SM::maxBlockThreads);
      kernel.isBlockSizeKnown = true;
    }
  kernel.isDynamicSharedKnown = dynamicBytes || !op.getDynamicShared();
  kernel.occupancy = Occupancy(block);
  kernel.sharedBytes = function.sharedBytes;
  // In an object, the linker is yet to add up the stack.
  kernel.localBytes = std::max(function.stackBytes, function.frameBytes);

  Budget &budget = kernel.budget;
  if (unsigned last = op.getRegisterBudget().value_or(0);
      last > budget.chosen) {
    budget.reason = llvm::formatv(
        "{0} is predicted to be faster, but the code did not fit it",
        std::exchange(budget.chosen, last));
  }
}

/// The arrays and spills of the functions that it calls are on its stack too.
void Collector::addCallees(const cubin::Cubin &cubin,
                           const cubin::Function &function, Kernel &kernel) {
  llvm::SetVector<const cubin::Function *> reached;
  reached.insert(&function);
  for (size_t next = 0; next < reached.size(); ++next) {
    const cubin::Function &caller = *reached[next];
    if (caller.callees.empty() && !caller.callsIndirectly)
      continue;
    for (const cubin::Function &callee : cubin.functions) {
      bool isCalled = llvm::binary_search(caller.callees, callee.name) ||
                      (caller.callsIndirectly && !callee.isKernel &&
                       llvm::is_contained(cubin.addressTaken, callee.name));
      if (isCalled && reached.insert(&callee))
        addFunction(callee.name, kernel);
    }
  }
}

/// The same cubin, with line info that names lines of the PTX.
static cubin::Cubin emitWithPTXLines(ModuleOp module,
                                     cubin::EmitOptions options) {
  module.walk([](Operation *op) {
    auto place =
        FileLineColLoc::get(op->getContext(), "", getPTXLine(op->getLoc()), 0);
    op->setLoc(FusedLoc::get(op->getContext(), {op->getLoc()}, place));
  });
  options.hasLineInfo = true;
  return *cubin::emit(module, options);
}

static std::vector<MachineInstruction> listCode(const cubin::Function &function,
                                                const TargetInfo &target) {
  std::vector<MachineInstruction> code;
  ArrayRef<cubin::SourceLine> lines = function.lines;
  unsigned line = 0;
  for (uint32_t address = 0; address < function.text.size();
       address += sass::wordBytes) {
    if (!lines.empty() && lines.front().offset == address)
      line = lines.consume_front().line;
    std::optional<sass::Instruction> instruction =
        sass::decode(sass::readWord(function.text, address), address, target);
    code.push_back(
        {instruction ? disassemble(*instruction, address, target) : "?", line});
  }
  // The emitter's padding: no-ops, after a branch to itself.
  while (code.back().text == "NOP")
    code.pop_back();
  code.pop_back();
  return code;
}

Report Collector::finish(ModuleOp module, const cubin::Cubin &cubin,
                         const cubin::EmitOptions &options,
                         const ptx::Fingerprints &fingerprints, Format format) {
  std::optional<cubin::Cubin> located;
  if (format == Format::HTML)
    located = emitWithPTXLines(module, options);
  SymbolTable symbols(module);
  for (const cubin::Function &function :
       (located ? *located : cubin).functions) {
    if (!function.isKernel)
      continue;
    Kernel &kernel = report.kernels.emplace_back();
    kernel.name = function.name;
    kernel.pressure = std::move(pressures[function.name]);
    kernel.budget = decisions[function.name].budget;
    addFunction(function.name, kernel);
    kernel.fingerprint = fingerprints.get(function.name);
    addResources(function, symbols.lookup<sass::FuncOp>(function.name), kernel);
    addCallees(cubin, function, kernel);
    if (located)
      kernel.code = listCode(function, getTarget(module));
  }
  return std::move(report);
}
