//===- TableOp.h - Many op names served by one class ------------*- C++ -*-===//
//
// An ODS class per instruction would cost minutes of C++ compile time. Each
// dialect has one class instead, registered once for each row of its table.
// The row's address is the op's TypeID, so finding it is a single load.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_TABLEOP_H
#define PTXOPT_SUPPORT_TABLEOP_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/PatternMatch.h"

namespace ptxopt {

/// Registers `ConcreteOp` as `<dialect>.<mnemonic>`, identified by `row`.
template <typename ConcreteOp, typename Row>
void registerTableOp(Dialect &dialect, StringRef mnemonic, const Row &row) {
  static_assert(alignof(Row) >= 8, "a TypeID needs three spare bits");
  struct RowModel : RegisteredOperationName::Model<ConcreteOp> {
    RowModel(Dialect &dialect, StringRef mnemonic, const Row &row)
        : RegisteredOperationName::Model<ConcreteOp>(&dialect) {
      this->name = StringAttr::get(dialect.getContext(),
                                   dialect.getNamespace() + "." + mnemonic);
      this->typeID = TypeID::getFromOpaquePointer(&row);
    }
  };
  RegisteredOperationName::insert(
      std::make_unique<RowModel>(dialect, mnemonic, row), {});
}

/// The row that `name` was registered with, if it is one of `table`.
template <typename Row>
const Row *findTableRow(OperationName name, ArrayRef<Row> table) {
  auto *row = static_cast<const Row *>(name.getTypeID().getAsOpaquePointer());
  std::less<const Row *> less;
  return less(row, table.begin()) || !less(row, table.end()) ? nullptr : row;
}

/// The op name that was registered with `row`.
template <typename Row>
OperationName getTableOpName(MLIRContext *context, const Row &row) {
  return *RegisteredOperationName::lookup(TypeID::getFromOpaquePointer(&row),
                                          context);
}

/// The inherent attributes that few instructions have. They share one property,
/// so that the others pay for a pointer only.
class RareAttributes {
public:
  Attribute get(StringRef name) const { return all ? all.get(name) : nullptr; }
  /// A null value removes the attribute.
  void set(StringRef name, Attribute value) {
    if (value == get(name))
      return;
    NamedAttrList list(getAll());
    if (value)
      list.set(name, value);
    else
      list.erase(name);
    all = list.empty()
              ? nullptr
              : list.getDictionary(list.begin()->getName().getContext());
  }
  ArrayRef<NamedAttribute> getAll() const {
    return all ? all.getValue() : ArrayRef<NamedAttribute>();
  }
  bool operator==(const RareAttributes &) const = default;

private:
  DictionaryAttr all;
};

/// `OpRewritePattern` for a class that serves many names, and so has no root.
template <typename TableOp>
struct AnyRowPattern : RewritePattern {
  AnyRowPattern(MLIRContext *context, PatternBenefit benefit = 1)
      : RewritePattern(MatchAnyOpTypeTag(), benefit, context) {}

  virtual LogicalResult matchAndRewrite(TableOp op,
                                        PatternRewriter &rewriter) const = 0;
  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final {
    return isa<TableOp>(op) ? matchAndRewrite(TableOp(op), rewriter)
                            : failure();
  }
};

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_TABLEOP_H
