//===- Spellings.h - What the names of instructions mean --------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_SPELLINGS_H
#define PTXOPT_LIB_TARGET_PTX_SPELLINGS_H

#include "PtxOpt/Dialect/PTX/InstructionTable.h"

namespace ptxopt::ptx {

struct Spelling : Mnemonic {
  /// `mov`, which has no row. The modifiers are its type and vector size.
  bool isMove = false;
  /// `shfl` or `vote` from before `.sync`, which has no mask operand.
  bool lacksMask = false;
  /// Written with `.param::entry`.
  bool namesKernelParameter = false;
  /// A bulk copy with two more operands: the bytes at each end that may hold
  /// anything. On sm_90 they are copied like the others.
  bool ignoresEnds = false;
  /// A wait that may also give a report of errors, which on sm_90 has none.
  bool mayReport = false;
};

/// What `text`, such as "bar.sync", means once synonyms are replaced.
/// Otherwise, `error` says why it means nothing.
std::optional<Spelling> lookUpSpelling(StringRef text, std::string &error);

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_SPELLINGS_H
