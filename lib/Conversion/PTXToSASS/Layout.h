//===- Layout.h - Where variables and literals lie --------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H
#define PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H

#include "PtxOpt/Analysis/PTX/SharedVariables.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Dialect/SASS/Scratch.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Target/Cubin/Cubin.h"

namespace ptxopt::sass {

/// The bank of `.const` variables.
inline constexpr unsigned variableBank = 3;
using cubin::bankBytes;

/// The bank that each kernel has to itself.
inline constexpr unsigned kernelBank = 2;

struct Place {
  /// What `offset` counts from.
  enum class Origin : uint8_t {
    /// The start of bank 3, of the user's shared memory or of the frame.
    Fixed,
    /// The place that the linker gives the variable.
    Linked,
    /// The kernels that call the function differ in where they keep the
    /// variable. `offset` is that of the word of their bank that tells.
    OfKernel,
    /// Behind the launch's dynamic shared memory.
    Scratch,
    /// The top of the stack; `offset` is negative.
    StackTop,
  };

  /// `Global` also stands for a function. Those have no offset of their own.
  Space space;
  uint32_t offset = 0;
  /// As in `InstProperties`.
  uint16_t object = 0;
  Origin origin = Origin::Fixed;
  /// The kind of a reference, whose address slot holds only a word.
  ptx::Mod reference = ptx::Mod::None;
};

/// Whether `inst` is a `vote`, `match` or `elect` that one machine instruction
/// could serve, were its mask a literal or its elected lane unused.
bool needsGeneralExchange(ptx::Inst inst);

class Layout {
public:
  Layout(ModuleOp module, bool isRelocatable)
      : module(module), isRelocatable(isRelocatable), symbols(module),
        shared(module, symbols) {}

  const SymbolTable &getSymbols() const { return symbols; }
  bool isObject() const { return isRelocatable; }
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
    return function.getKernel() ? stackAlignment : calleeStackAlignment;
  }
  bool hasSeparateSamplers() const {
    return module->hasAttr("ptxopt.separate_samplers");
  }
  /// Whether some `opcode` of the module `needsGeneralExchange`.
  bool hasGeneralExchange(ptx::Opcode opcode) const {
    return generalExchanges.contains(opcode);
  }

private:
  using Offsets = llvm::SmallDenseMap<Operation *, uint32_t>;
  /// The shared memory of one kernel.
  struct KernelShared {
    Offsets offsets;
    uint64_t bytes = 0;
    bool isDynamic = false;
  };

  KernelShared layOutShared(unsigned kernel) const;
  void placeSharedOfCallees();
  LogicalResult giveShared(ptx::FuncOp source, FuncOp kernel);
  LogicalResult placeLocals(ptx::FuncOp source, FuncOp function);
  void replace(ptx::GlobalOp variable);

  ModuleOp module;
  bool isRelocatable;
  SymbolTable symbols;
  ptx::SharedVariables shared;
  /// For a shared variable, the place that device functions see.
  DenseMap<Operation *, Place> places;
  DenseMap<Operation *, KernelShared> kernels;
  uint64_t dynamicAlignment = ptx::dynamicSharedAlignment;
  uint64_t constantBytes = 0, moduleLocalBytes = 0;
  DenseSet<ptx::Opcode> generalExchanges;
};

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_LAYOUT_H
