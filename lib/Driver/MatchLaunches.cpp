//===- MatchLaunches.cpp - Keep the launches that ptxas's code takes ------===//

#include "PtxOpt/Driver/MatchLaunches.h"
#include "PtxOpt/Analysis/Occupancy.h"
#include "PtxOpt/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace ptxopt;

static llvm::Expected<RegisterCounts> readCountsFromFile(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  return cubin::readRegisterCounts(
      llvm::arrayRefFromStringRef((*file)->getBuffer()));
}

static bool needsCompilingAgain(const FunctionResources &function,
                                unsigned theirs) {
  unsigned ceiling =
      std::max(roundUpToOccupancyStep(function.doubt->sm, theirs),
               function.doubt->safeRegisters);
  return function.registers > ceiling ||
         (function.doubt->isHeldBack && ceiling > function.doubt->ceiling);
}

FailureOr<Compilation> ptxopt::compileMatchingLaunches(CompileOptions options,
                                                       Log &log, StringRef text,
                                                       StringRef fileName,
                                                       AskRegisters ask) {
  // Only the messages of the attempt that counts are shown.
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  Log held(stream);
  held.warnings = log.warnings;
  options.pipeline.questionCeilings = true;
  FailureOr<Compilation> first =
      Compiler(options, held).compile(text, fileName);
  SmallVector<FunctionResources, 0> inDoubt;
  if (succeeded(first))
    llvm::copy_if(
        first->functions, std::back_inserter(inDoubt),
        [](const FunctionResources &each) { return each.doubt.has_value(); });

  if (!inDoubt.empty()) {
    llvm::Expected<RegisterCounts> counts =
        ask ? ask(inDoubt) : readCountsFromFile(options.referenceCubin);
    if (!counts)
      log.info("Register ceilings are estimates: " +
               toString(counts.takeError()));
    else if (options.verbose)
      log.info("Asked for the register counts of " + Twine(inDoubt.size()) +
               " functions");
    for (const FunctionResources &function : inDoubt)
      if (unsigned theirs = counts ? counts->lookup(function.name) : 0;
          theirs && needsCompilingAgain(function, theirs))
        options.registerCeilings[function.name] = theirs;
  }
  if (!options.registerCeilings.empty()) {
    options.pipeline.questionCeilings = false;
    return Compiler(options, log).compile(text, fileName);
  }
  log.append(messages);
  if (failed(log.checkErrors()))
    return failure();
  return first;
}

llvm::Expected<RegisterCounts>
ptxopt::askAssembler(StringRef ptxas, ArrayRef<std::string> arguments,
                     StringRef text, ArrayRef<FunctionResources> functions) {
  llvm::Expected<TemporaryFolder> folder = TemporaryFolder::create();
  if (!folder)
    return folder.takeError();
  std::string input = *folder / "in.ptx", output = *folder / "out.cubin";
  if (llvm::Error error = writeFile(input, text))
    return error;
  std::string entries = "--entry=";
  for (auto [index, function] : llvm::enumerate(functions))
    entries += (index ? "," : "") + function.name;
  SmallVector<StringRef> command = {ptxas, input, "-o", output};
  llvm::append_range(command, arguments);
  constexpr size_t longestArgument = 100 << 10;
  if (entries.size() < longestArgument &&
      llvm::all_of(functions, std::mem_fn(&FunctionResources::isKernel)))
    command.push_back(entries);

  auto program = llvm::sys::findProgramByName(ptxas);
  if (!program ||
      llvm::sys::ExecuteAndWait(*program, command, std::nullopt, {"", "", ""}))
    return llvm::createStringError("'" + ptxas + "' did not compile the input");
  return readCountsFromFile(output);
}
