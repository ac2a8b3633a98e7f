//===- Layout.h - Where variables and literals lie --------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H
#define PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Dialect/SASS/DriverBank.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Target/Cubin/Cubin.h"

namespace ptxopt::sass {

/// The bank of `.const` variables.
inline constexpr unsigned variableBank = 3;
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
  LogicalResult placeVariables(ptx::FuncOp source, FuncOp function);
  /// Replaces each `ptx.global`.
  void replaceVariables();

  /// The place of what a `ptx.address` or `ptx.local` names.
  Place getPlace(ptx::Inst inst) const;
  uint32_t getConstantBytes() const {
    return isRelocatable ? bankBytes : constantBytes;
  }
  /// What the frame of `function` is known to be aligned to. A variable that
  /// asks for more has slack in the frame, and is aligned in code.
  uint32_t getFrameAlignment(FuncOp function) const {
    return isRelocatable && !function.getKernel() ? foreignStackAlignment
                                                  : stackAlignment;
  }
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
    SmallVector<ptx::Opcode> generalExchanges;
    bool callsIndirectly = false;
    /// A shared variable may lie elsewhere in each kernel.
    llvm::SmallDenseMap<Operation *, Place> sharedPlaces;
  };

  Uses collectUses(ptx::FuncOp function) const;
  SmallVector<ptx::GlobalOp> getSharedOfCallees(ptx::FuncOp kernel);
  SmallVector<ptx::GlobalOp> getStaticShared(ptx::FuncOp kernel);
  void placeCommonShared();
  uint64_t placeStaticShared(ptx::FuncOp kernel);
  uint64_t place(Operation *variable, Space space, uint64_t end, uint64_t size,
                 uint64_t alignment);
  void replace(ptx::GlobalOp variable);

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
};

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H
