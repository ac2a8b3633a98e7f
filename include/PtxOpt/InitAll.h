//===- InitAll.h - Registration for tools -----------------------*- C++ -*-===//

#ifndef PTXOPT_INITALL_H
#define PTXOPT_INITALL_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace ptxopt {

void registerAllDialects(mlir::DialectRegistry &registry);

/// Registers every pass, and `--ptxopt-pipeline`.
void registerAllPasses();

} // namespace ptxopt

#endif // PTXOPT_INITALL_H
