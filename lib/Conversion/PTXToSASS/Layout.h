//===- Layout.h - Where variables and literals lie --------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H
#define PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Dialect/SASS/DriverBank.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Target/Cubin/Cubin.h"
#include "llvm/ADT/MapVector.h"

namespace ptxopt::sass {

/// The bank of `.const` variables, and that of addresses and literals.
inline constexpr unsigned variableBank = 3, tableBank = 4;
using cubin::bankBytes;
using cubin::reservedSharedBytes;

struct Place {
  /// `Global` also stands for a function. Those have no offset of their own.
  Space space;
  /// From the start of bank 3, of the user's shared memory or of the frame.
  uint32_t offset = 0;
  /// As in `InstProperties`.
  uint16_t object = 0;
  /// The linker decides the offset, and puts it in the address slot.
  bool isLinked = false;
  /// The kind of a reference, whose address slot holds only a word.
  ptx::Mod reference = ptx::Mod::None;
};

/// Whether `inst` is a `vote`, `match` or `elect` that one machine instruction
/// could serve, were its mask a literal or its elected lane unused.
bool needsGeneralExchange(ptx::Inst inst);

class Layout {
public:
  Layout(ModuleOp module, bool isRelocatable)
      : module(module), isRelocatable(isRelocatable), symbols(module) {}

  /// Places what has one address throughout the module.
  LogicalResult placeVariables();
  /// Places the variables of `source` and gives their totals to `function`.
  LogicalResult enterFunction(ptx::FuncOp source, FuncOp function);
  /// Replaces each `ptx.global`, and adds the table of addresses and literals.
  void replaceVariables();

  /// The place of what a `ptx.address` or `ptx.local` names.
  Place getPlace(ptx::Inst inst) const;
  /// The first of two constants that hold the address of a global or function,
  /// or `bits`. None if the table is full.
  std::optional<Operand> getAddressSlot(FlatSymbolRefAttr symbol);
  std::optional<Operand> getLiteral(uint64_t bits);
  uint32_t getConstantBytes() const {
    return isRelocatable ? bankBytes : constantBytes;
  }
  /// What the frame of `function` is known to be aligned to. A variable that
  /// asks for more has slack in the frame, and is aligned in code.
  uint32_t getFrameAlignment(FuncOp function) const {
    return isRelocatable && !function.getKernel() ? foreignStackAlignment
                                                  : stackAlignment;
  }
  /// Declares one of the driver's functions, unless the module has.
  FlatSymbolRefAttr getDriverFunction(StringRef name);
  /// The same for a word that the driver knows when it loads the module.
  FlatSymbolRefAttr getDriverConstant(StringRef name);
  bool hasSeparateSamplers() const {
    return module->hasAttr("ptxopt.separate_samplers");
  }
  /// Whether some `opcode` of the module `needsGeneralExchange`.
  bool hasGeneralExchange(ptx::Opcode opcode) const {
    return generalExchanges.contains(opcode);
  }

private:
  /// What one function names.
  struct Uses {
    SmallVector<ptx::GlobalOp> shared;
    SmallVector<ptx::Inst> locals;
    SmallVector<ptx::FuncOp> callees;
    bool callsIndirectly = false;
  };

  void collectUses(ptx::FuncOp function);
  SmallVector<ptx::GlobalOp> getSharedOfCallees(ptx::FuncOp kernel);
  SmallVector<ptx::GlobalOp> getStaticShared(ptx::FuncOp kernel);
  void placeCommonShared();
  uint64_t placeStaticShared(ptx::FuncOp kernel);
  uint64_t place(Operation *variable, Space space, uint64_t end, uint64_t size,
                 uint64_t alignment);
  std::optional<Operand> getSlot(Attribute key);
  void replace(ptx::GlobalOp variable);
  void createTable();

  ModuleOp module;
  bool isRelocatable;
  SymbolTable symbols;
  DenseMap<Operation *, Place> places;
  DenseMap<Operation *, Uses> uses;
  /// The shared variables that device functions use lie alike in all kernels.
  DenseSet<Operation *> commonShared;
  uint64_t commonDynamicOffset = 0;
  SmallVector<ptx::GlobalOp> dynamicShared;
  uint64_t dynamicAlignment = 16;
  uint64_t constantBytes = 0;
  DenseSet<ptx::Opcode> generalExchanges;
  unsigned numCommonObjects = 0, numObjects = 0;

  /// Offsets in the table, by symbol or by bits.
  llvm::MapVector<Attribute, uint32_t> slots;
  unsigned numLiterals = 0;
};

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H
