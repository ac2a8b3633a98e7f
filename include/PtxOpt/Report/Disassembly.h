//===- Disassembly.h - Instructions as nvdisasm prints them -----*- C++ -*-===//

#ifndef PTXOPT_REPORT_DISASSEMBLY_H
#define PTXOPT_REPORT_DISASSEMBLY_H

#include "PtxOpt/Dialect/SASS/Instruction.h"

namespace ptxopt::report {

/// For the decoded word at byte `address` of its function. Branch targets are
/// such addresses too, as in `cuobjdump -sass`.
std::string disassemble(const sass::Instruction &instruction, uint32_t address,
                        const TargetInfo &target);

} // namespace ptxopt::report

#endif // PTXOPT_REPORT_DISASSEMBLY_H
