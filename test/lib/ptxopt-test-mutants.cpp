//===- ptxopt-test-mutants.cpp - Measures the simulator's hazard check ----===//
//
// Usage: ptxopt-test-mutants LIMIT CUBIN JSON [CUBIN JSON]...
//
// Follows the first thread of each launch, and finds the stalls and waits that
// its instructions depend on, going by the compiler's latencies. Breaks up to
// LIMIT of each kind, one at a time, and fails unless the simulator stops 99%.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Latency.h"
#include "PtxOpt/Runtime/LaunchSpec.h"
#include "PtxOpt/Simulator/Simulator.h"
#include "PtxOpt/Target/SASS/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>
#include <map>

using namespace ptxopt;
using namespace ptxopt::sass;
using llvm::StringRef;

namespace {

struct Issued {
  unsigned function;
  uint32_t offset;
  Instruction instruction;
  /// Whether its guard let the thread in.
  bool hasRun;
  uint64_t cycle;
};

using Register = std::pair<RegisterFile, unsigned>;
/// Instructions with other control bits, by function and offset.
using Mutants = std::map<std::pair<unsigned, uint32_t>, Issued>;

struct Case {
  llvm::Error run(const cubin::Cubin &cubin,
                  const sim::Options &options = {}) const;

  runtime::LaunchSpec spec;
  llvm::ExitOnError check{"error: "};
};

struct LateAccess {
  const Issued *issued;
  bool isWrite;
};

struct Score {
  unsigned caught = 0, total = 0;
};

} // namespace

llvm::Error Case::run(const cubin::Cubin &cubin,
                      const sim::Options &options) const {
  sim::GlobalMemory memory;
  auto module = check(sim::Module::load(cubin::write(cubin), memory));
  for (const cubin::Variable &variable : module->getCubin().variables)
    for (const runtime::Value &global : spec.globals)
      if (global.name == variable.name)
        llvm::copy(global.bytes, memory.find(module->getAddress(variable),
                                             global.bytes.size()));
  const cubin::Function &kernel =
      *llvm::find_if(module->getCubin().functions, [&](auto &function) {
        return function.name == spec.kernel;
      });
  sim::Launch launch = {&kernel, spec.grid, spec.block, spec.dynamicSharedBytes,
                        std::vector<uint8_t>(kernel.getParameterBytes())};
  for (auto [argument, parameter] :
       llvm::zip_equal(spec.arguments, kernel.parameters)) {
    uint64_t bits =
        argument.isBuffer ? memory.allocate(argument.bytes) : argument[0];
    std::memcpy(&launch.parameters[parameter.offset], &bits, parameter.size);
  }
  return sim::run(*module, launch, options);
}

static std::vector<Issued> followFirstThread(const Case &test,
                                             const cubin::Cubin &cubin) {
  std::string trace;
  llvm::raw_string_ostream stream(trace);
  test.check(test.run(cubin, {.trace = &stream, .tracedThread = 0}));
  std::vector<Issued> path;
  uint64_t cycle = 0;
  for (StringRef line : llvm::split(StringRef(trace).trim(), '\n')) {
    auto [lanes, place] = line.split("lanes ").second.split(' ');
    auto [name, rest] = place.split('+');
    uint32_t offset = std::stoul(rest.str(), nullptr, 16);
    auto function =
        llvm::find_if(cubin.functions, [&](auto &f) { return f.name == name; });
    Instruction instruction =
        *decode(readWord(function->text, offset), offset, *cubin.target);
    path.push_back({unsigned(function - cubin.functions.begin()), offset,
                    instruction, llvm::hexDigitValue(lanes.back()) % 2 == 1,
                    cycle});
    cycle += instruction.control.stall;
  }
  return path;
}

template <typename Visit>
static void forEachRegister(llvm::ArrayRef<Operand> operands, Visit visit) {
  for (auto [slot, operand] : llvm::enumerate(operands))
    for (unsigned word = 0; word < operand.getNumRegisters(); ++word)
      visit(Register(operand.file, operand.value + word), slot, word);
}

/// Each leaves one result a cycle short.
static Mutants lowerStalls(llvm::ArrayRef<Issued> path,
                           const TargetInfo &target) {
  Mutants mutants;
  std::map<Register, std::pair<const Issued *, WriteTiming>> writers;
  for (const Issued &reader : path) {
    const Instruction &instruction = reader.instruction;
    auto shorten = [&](Register source, ReadTiming timing) {
      auto [writer, writeTiming] = writers[source];
      if (!writer || writeTiming == WriteTiming::Late)
        return;
      uint64_t cut = reader.cycle - writer->cycle + 1 -
                     getDistance(source.first, writeTiming, timing);
      for (Issued between : llvm::make_range(writer, &reader)) {
        if (between.instruction.control.stall <= cut)
          continue;
        between.instruction.control.stall -= cut;
        mutants.try_emplace({between.function, between.offset}, between);
        return;
      }
    };
    forEachRegister(instruction.guard, [&](Register guard, unsigned, unsigned) {
      shorten(guard, ReadTiming::Dispatch);
    });
    if (!reader.hasRun)
      continue;
    forEachRegister(instruction.getSources(),
                    [&](Register source, unsigned slot, unsigned word) {
                      shorten(source, getReadTiming(instruction, slot, word));
                    });
    forEachRegister(
        instruction.getDests(), [&](Register dest, unsigned, unsigned word) {
          writers[dest] = {&reader,
                           writesLate(instruction, target)
                               ? WriteTiming::Late
                               : getWriteTiming(instruction, target, word)};
        });
  }
  return mutants;
}

static bool overlap(llvm::ArrayRef<Operand> first,
                    llvm::ArrayRef<Operand> second, bool onlyGeneral = false) {
  bool found = false;
  forEachRegister(first, [&](Register a, unsigned, unsigned) {
    forEachRegister(second, [&](Register b, unsigned, unsigned) {
      found |= a == b && (!onlyGeneral || a.first == RegisterFile::General);
    });
  });
  return found;
}

static bool writesInOrder(const Instruction &first, const Instruction &second) {
  auto getQueue = [](const Instruction &instruction) {
    const InstructionInfo &info = instruction.getInfo();
    if (info.space == Space::Shared || info.opcode == Opcode::SHFL)
      return 1;
    if (info.pipe == Pipe::F64)
      return 4;
    return info.pipe == Pipe::Special                                  ? 2
           : info.opcode == Opcode::S2R || info.opcode == Opcode::S2UR ? 3
                                                                       : 0;
  };
  return getQueue(first) && getQueue(first) == getQueue(second);
}

/// Drops the accesses that a wait covers, and those ahead of them in a queue.
static std::vector<LateAccess> getUnfinished(std::vector<LateAccess> accesses,
                                             unsigned waitMask) {
  std::vector<LateAccess> finished, unfinished;
  for (LateAccess access : llvm::reverse(accesses)) {
    auto follows = [&](LateAccess later) {
      const Instruction &first = access.issued->instruction,
                        &second = later.issued->instruction;
      if (access.isWrite)
        return later.isWrite && writesInOrder(first, second);
      return first.getInfo().pipe == second.getInfo().pipe;
    };
    Control control = access.issued->instruction.control;
    bool isOver = waitMask >> control.writeScoreboard & 1 ||
                  (!access.isWrite && waitMask >> control.readScoreboard & 1);
    (isOver || llvm::any_of(finished, follows) ? finished : unfinished)
        .push_back(access);
  }
  std::reverse(unfinished.begin(), unfinished.end());
  return unfinished;
}

/// Each drops a wait without which the instruction touches a register in use.
static Mutants removeWaits(llvm::ArrayRef<Issued> path,
                           const TargetInfo &target) {
  Mutants mutants;
  std::vector<LateAccess> accesses;
  for (const Issued &waiter : path) {
    const Instruction &instruction = waiter.instruction;
    auto conflicts = [&](LateAccess access) {
      const Instruction &earlier = access.issued->instruction;
      if (!waiter.hasRun || !access.issued->hasRun)
        return false;
      if (access.isWrite)
        return overlap(earlier.getDests(), instruction.getSources());
      return earlier.getInfo().pipe != instruction.getInfo().pipe &&
             overlap(earlier.getSources(), instruction.getDests(),
                     /*onlyGeneral=*/true);
    };
    unsigned waitMask = instruction.control.waitMask;
    for (unsigned bit = 1; bit <= waitMask; bit *= 2) {
      if (!(waitMask & bit) ||
          llvm::none_of(getUnfinished(accesses, waitMask ^ bit), conflicts))
        continue;
      Issued mutant = waiter;
      mutant.instruction.control.waitMask ^= bit;
      mutants.try_emplace({waiter.function, waiter.offset}, mutant);
    }
    if (waitMask)
      accesses = getUnfinished(std::move(accesses), waitMask);
    if (readsLate(instruction, target))
      accesses.push_back({&waiter, /*isWrite=*/false});
    if (writesLate(instruction, target))
      accesses.push_back({&waiter, /*isWrite=*/true});
  }
  return mutants;
}

static void tryMutants(const Case &test, const cubin::Cubin &cubin,
                       const Mutants &mutants, unsigned limit, StringRef kind,
                       Score &score) {
  for (auto [index, mutant] :
       llvm::enumerate(llvm::make_second_range(mutants))) {
    if (index % llvm::divideCeil(mutants.size(), limit))
      continue;
    cubin::Cubin broken = cubin;
    std::vector<uint8_t> word;
    appendWord(word, test.check(encode(mutant.instruction, mutant.offset,
                                       *cubin.target)));
    llvm::copy(word, &broken.functions[mutant.function].text[mutant.offset]);
    ++score.total;
    if (llvm::errorToBool(test.run(broken)))
      ++score.caught;
    else
      llvm::outs() << llvm::formatv("missed the {0} of {1}+{2:x} ({3})\n", kind,
                                    cubin.functions[mutant.function].name,
                                    mutant.offset,
                                    toString(mutant.instruction));
  }
}

int main(int argc, char **argv) {
  unsigned limit = 0;
  if (argc < 4 || argc % 2 || !llvm::to_integer(argv[1], limit) || !limit) {
    llvm::errs()
        << "usage: ptxopt-test-mutants LIMIT CUBIN JSON [CUBIN JSON]...\n";
    return 2;
  }
  Score stalls, waits;
  for (int index = 2; index < argc; index += 2) {
    Case test;
    auto read = [&](const char *path) {
      return test.check(
          llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path)));
    };
    cubin::Cubin cubin = test.check(cubin::read(
        llvm::arrayRefFromStringRef(read(argv[index])->getBuffer())));
    test.spec = test.check(
        runtime::parseLaunchSpec(read(argv[index + 1])->getBuffer(), "check"));
    std::vector<Issued> path = followFirstThread(test, cubin);
    tryMutants(test, cubin, lowerStalls(path, *cubin.target), limit, "stall",
               stalls);
    tryMutants(test, cubin, removeWaits(path, *cubin.target), limit, "wait",
               waits);
  }
  llvm::outs() << llvm::formatv(
      "caught {0} of {1} lowered stalls and {2} of {3} removed waits\n",
      stalls.caught, stalls.total, waits.caught, waits.total);
  return 100 * (stalls.caught + waits.caught) <
         99 * (stalls.total + waits.total);
}
