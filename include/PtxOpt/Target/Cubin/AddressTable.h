//===- AddressTable.h - Where code finds addresses --------------*- C++ -*-===//
//
// Code reads each address and 64-bit literal from a table, so that passes see
// plain constants and no relocations. The table starts in bank 4, and runs on
// into banks that the GPU does not have. The emitter turns a read of those, and
// in an object every read, into an immediate with a relocation.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_TARGET_CUBIN_ADDRESSTABLE_H
#define PTXOPT_TARGET_CUBIN_ADDRESSTABLE_H

#include "PtxOpt/Dialect/SASS/Instruction.h"
#include "PtxOpt/Target/Cubin/Cubin.h"

namespace ptxopt::cubin {

inline constexpr unsigned tableBank = 4, numTableBanks = 14;
inline constexpr uint64_t maxTableBytes = numTableBanks * bankBytes;

inline sass::Operand getTableOperand(uint32_t offset) {
  return sass::Operand::constant(tableBank + offset / bankBytes,
                                 offset % bankBytes);
}

/// None if `operand` does not read the table.
inline std::optional<uint32_t> getTableOffset(const sass::Operand &operand) {
  if (!operand.isConstant() || operand.bank < tableBank)
    return std::nullopt;
  return (operand.bank - tableBank) * bankBytes + operand.value;
}

} // namespace ptxopt::cubin

#endif // PTXOPT_TARGET_CUBIN_ADDRESSTABLE_H
