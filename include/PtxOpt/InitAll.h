//===- InitAll.h - Registration for tools -----------------------*- C++ -*-===//

#ifndef PTXOPT_INITALL_H
#define PTXOPT_INITALL_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace ptxopt {

/// Registers `ptx`, `sass` and `#ptxopt.target`, with the upstream dialects
/// that are lowered to them and the interfaces that this takes.
void registerAllDialects(mlir::DialectRegistry &registry);

/// Registers PtxOpt's passes and its two pipelines, for use by name.
void registerAllPasses();

} // namespace ptxopt

#endif // PTXOPT_INITALL_H
