//===- ControlBits.h - The stages of sass-set-control-bits ------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_FINALIZE_CONTROLBITS_H
#define PTXOPT_TRANSFORMS_SASS_FINALIZE_CONTROLBITS_H

#include "Hazards.h"

namespace ptxopt::sass {

/// Chooses the scoreboards of each late access that something may wait for.
/// It plans some waits too. Its choices bear on speed alone.
void assignScoreboards(const ControlFlow &flow, const StepList &steps);

/// Makes each step wait for the scoreboards that guard its registers.
void placeWaits(const ControlFlow &flow, const StepList &steps);

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_FINALIZE_CONTROLBITS_H
