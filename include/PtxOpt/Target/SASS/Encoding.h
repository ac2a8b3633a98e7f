//===- Encoding.h - Instructions to words and back --------------*- C++ -*-===//

#ifndef PTXOPT_TARGET_SASS_ENCODING_H
#define PTXOPT_TARGET_SASS_ENCODING_H

#include "PtxOpt/Dialect/SASS/EncodingTable.h"
#include "llvm/Support/Error.h"

namespace ptxopt::sass {

inline constexpr unsigned wordBytes = 16;

/// The word for `instruction` at byte `address` of its function. Labels count
/// from the function's start as well, and one that is left out is 0.
llvm::Expected<Word> encode(const Instruction &instruction, uint32_t address,
                            const TargetInfo &target);

/// The instruction that `encode` turns into exactly `word`, if there is one.
std::optional<Instruction> decode(Word word, uint32_t address,
                                  const TargetInfo &target);

/// The word at byte `address` of `text`.
Word readWord(llvm::ArrayRef<uint8_t> text, uint32_t address);
void appendWord(std::vector<uint8_t> &text, Word word);

} // namespace ptxopt::sass

#endif // PTXOPT_TARGET_SASS_ENCODING_H
