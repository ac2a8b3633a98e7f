//===- Collector.cpp - Gathers a report while the passes run --------------===//
//
// Decisions come from the passes' remarks, pressure from the IR just before the
// budget is chosen, and the resources from the cubin.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Report/Collector.h"
#include "Gather.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Support/SourceLocation.h"
#include "PtxOpt/Target/SASS/Encoding.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace ptxopt;
using namespace ptxopt::report;
using remark::detail::Remark;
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

Collector::Collector(ModuleOp module, StringRef text, StringRef fileName) {
  report.files.push_back(splitLines(fileName, text));
  DenseMap<StringAttr, unsigned> indices;
  module.walk([&](Operation *op) {
    FileLineColLoc source = getSourceLine(findSourceLocation(op->getLoc()));
    if (!source || source.getLine() == 0)
      return;
    auto [file, isNew] =
        indices.try_emplace(source.getFilename(), report.files.size());
    if (isNew)
      report.files.push_back(readSource(source.getFilename(), fileName));
    report.sources[getPTXLine(op->getLoc())] = {file->second, source.getLine()};
  });
}

//===----------------------------------------------------------------------===//
// What the passes say
//===----------------------------------------------------------------------===//

static std::string getField(const Remark &remark, StringRef key) {
  for (const Remark::Arg &field : remark.getArgs())
    if (field.key == key)
      return field.val;
  return "";
}

void Collector::observe(const Remark &remark) {
  auto getNumber = [&](StringRef key) {
    uint64_t number = 0;
    llvm::to_integer(getField(remark, key), number);
    return number;
  };
  auto getCount = [&](StringRef key) { return unsigned(getNumber(key)); };
  Kernel &function = functions[remark.getFunction()];
  Budget &budget = function.budget;
  StringRef name = remark.getRemarkName();
  std::string reason = getField(remark, "Reason");
  using Space = LocalArray::Space;

  if (name == "choice") {
    budget.limit = getCount("limit");
    budget.needed = getCount("needed");
    budget.reserved = getCount("reserved");
    budget.chosen = getCount("registers");
    budget.reason = reason;
  } else if (name == "budget") {
    budget.estimates.push_back({getCount("registers"), getCount("warps"),
                                getCount("short"), getNumber("cycles"),
                                reason});
  } else if (name == "slots") {
    function.sharedSpillBytes += 4 * getCount("shared words");
    function.localSpillBytes += 4 * getCount("local words");
  } else if (name == "promote-locals") {
    function.localArrays.push_back(
        {report.getPlace(getPTXLine(remark.getLocation())), getCount("bytes"),
         reason.empty() ? Space::Registers : Space::Local, reason});
  } else if (name == "locals-to-shared") {
    for (LocalArray &array : function.localArrays)
      if (array.space == Space::Local) {
        array.space = reason.empty() ? Space::Shared : Space::Local;
        array.whyNotShared = reason;
      }
  }
}

std::unique_ptr<remark::detail::MLIRRemarkStreamerBase>
Collector::createStreamer() {
  struct Streamer : remark::detail::MLIRRemarkStreamerBase {
    explicit Streamer(Collector &collector) : collector(collector) {}
    void streamOptimizationRemark(const Remark &remark) override {
      collector.observe(remark);
    }
    Collector &collector;
  };
  return std::make_unique<Streamer>(*this);
}

void Collector::instrument(PassManager &manager) {
  struct Probe : PassInstrumentation {
    explicit Probe(Collector &collector) : collector(collector) {}
    void runBeforePass(Pass *pass, Operation *op) override {
      if (pass->getArgument() != "sass-choose-budget")
        return;
      if (sass::FuncOp function(op);
          function.getKernel() && !function.isExternal())
        collector.functions[function.getName()].pressure =
            measurePressure(function, collector.report);
    }
    Collector &collector;
  };
  manager.addInstrumentation(std::make_unique<Probe>(*this));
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
      if (!isCalled || !reached.insert(&callee))
        continue;
      const Kernel &facts = functions[callee.name];
      llvm::append_range(kernel.localArrays, facts.localArrays);
      kernel.localSpillBytes += facts.localSpillBytes;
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

static std::vector<MachineInstruction>
disassemble(const cubin::Function &function, const TargetInfo &target) {
  std::vector<MachineInstruction> code;
  ArrayRef<cubin::SourceLine> lines = function.lines;
  unsigned line = 0;
  for (uint32_t address = 0; address < function.text.size();
       address += sass::wordBytes) {
    if (!lines.empty() && lines.front().offset == address)
      line = lines.consume_front().line;
    std::optional<sass::Instruction> instruction =
        sass::decode(sass::readWord(function.text, address), address, target);
    code.push_back({instruction ? toString(*instruction) : "?", line});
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
    Kernel &kernel =
        report.kernels.emplace_back(std::move(functions[function.name]));
    kernel.name = function.name;
    kernel.fingerprint = fingerprints.get(function.name);
    addResources(function, symbols.lookup<sass::FuncOp>(function.name), kernel);
    addCallees(cubin, function, kernel);
    if (located)
      kernel.code = disassemble(function, getTarget(module));
  }
  return std::move(report);
}
