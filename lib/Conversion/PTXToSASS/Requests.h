//===- Requests.h - What code needs its module to hold ----------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_REQUESTS_H
#define PTXOPT_CONVERSION_PTXTOSASS_REQUESTS_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace ptxopt::sass {

/// The table of addresses and literals, and the driver's symbols that are
/// used, in the order in which they were asked for. Each function gathers its
/// own, so that all can be selected at once.
class Requests {
public:
  explicit Requests(MLIRContext *context) : context(context) {}

  /// The first of two constants that hold the address of a global or function,
  /// or `bits`. None if the table is full.
  std::optional<Operand> getAddressSlot(FlatSymbolRefAttr symbol);
  std::optional<Operand> getLiteral(uint64_t bits);
  FlatSymbolRefAttr getDriverFunction(StringRef name);
  /// A word that the driver knows when it loads the module.
  FlatSymbolRefAttr getDriverConstant(StringRef name);

  /// Adds all of `other`, unless the table has no room for it.
  LogicalResult merge(const Requests &other);
  /// Points `function`, which was selected with these requests, at their slots
  /// in `merged`.
  void moveSlots(FuncOp function, const Requests &merged) const;
  /// Adds the table to `module`, and the declarations that it lacks.
  void fulfill(ModuleOp module) const;

private:
  std::optional<Operand> getSlot(Attribute key);
  void createTable(OpBuilder &builder, Location location) const;

  MLIRContext *context;
  /// Offsets in the table, by symbol or by bits.
  llvm::MapVector<Attribute, uint32_t> slots;
  unsigned numLiterals = 0;
  llvm::SetVector<StringAttr> driverFunctions, driverConstants;
};

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_REQUESTS_H
