//===- ApplyTuning.h - From a tuning file to kernels ------------*- C++ -*-===//

#ifndef PTXOPT_LIB_DRIVER_APPLYTUNING_H
#define PTXOPT_LIB_DRIVER_APPLYTUNING_H

#include "PtxOpt/Target/PTX/Fingerprint.h"
#include "PtxOpt/Tuning/TuningFile.h"
#include "mlir/IR/BuiltinOps.h"

namespace ptxopt {

/// Gives each kernel of an imported module the settings of its entry. If the
/// kernel has changed since, it warns and gives it none.
void applyTuning(const tuning::TuningFile &file,
                 const ptx::Fingerprints &fingerprints, ModuleOp module);

} // namespace ptxopt

#endif // PTXOPT_LIB_DRIVER_APPLYTUNING_H
