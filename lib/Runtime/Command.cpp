//===- Command.cpp - A compiler that the user names -----------------------===//

#include "PtxOpt/Runtime/Command.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

Expected<std::vector<std::string>>
ptxopt::runtime::parseCompilerCommand(StringRef text, StringRef toolFolder) {
  BumpPtrAllocator allocator;
  StringSaver saver(allocator);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(text, saver, words);
  if (words.empty() || !*words[0])
    return createStringError("--compiler is empty");
  ErrorOr<std::string> program = sys::findProgramByName(words[0], toolFolder);
  if (!program)
    program = sys::findProgramByName(words[0]);
  if (!program)
    return createFileError(words[0], program.getError());
  words[0] = program->c_str();
  return std::vector<std::string>(words.begin(), words.end());
}
