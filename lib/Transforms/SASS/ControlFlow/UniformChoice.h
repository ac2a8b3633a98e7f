//===- UniformChoice.h - Which values get uniform registers -----*- C++ -*-===//

#ifndef PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_UNIFORMCHOICE_H
#define PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_UNIFORMCHOICE_H

#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Dialect/SASS/Builder.h"

namespace ptxopt::sass {

/// A value that is to have a copy in a uniform register or predicate.
struct UniformValue {
  enum class Origin : uint8_t {
    /// The uniform twin of its instruction, or a block argument of its own.
    Computed,
    /// `r2ur` after its definition.
    Transferred,
  };

  Value value;
  Origin origin;
  /// Whether instructions of the lanes read the copy too, so that the value
  /// itself dies.
  bool replacesValue;
};

/// The values in the order of their definitions. Whatever a computed one reads
/// is among them too, or is the result of a constant `mov`.
SmallVector<UniformValue> chooseUniformValues(const ControlFlow &flow,
                                              const Uniformity &uniformity);

/// Loads constants into uniform registers, for a walk down a block. It reuses
/// the latest few loads, which are too few to matter for the pressure.
class UniformConstants {
public:
  Source load(sass::Builder &builder, Operand constant, unsigned width);

private:
  SmallVector<Inst, 3> loads;
};

/// Whether a uniform register can be added to the address in source `slot`.
bool hasFreeBase(Instruction instruction, unsigned slot);

/// Makes source `slot` of `spec` read `uniform` in place of its registers.
/// False if no word can; `spec` is then unusable.
bool readUniform(InstSpec &spec, unsigned slot, const Source &uniform);

} // namespace ptxopt::sass

#endif // PTXOPT_LIB_TRANSFORMS_SASS_CONTROLFLOW_UNIFORMCHOICE_H
