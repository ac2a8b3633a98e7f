//===- BlockFrequency.h - How often each block runs -------------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_BLOCKFREQUENCY_H
#define PTXOPT_ANALYSIS_BLOCKFREQUENCY_H

#include "PtxOpt/Analysis/ControlFlow.h"

namespace ptxopt::sass {

/// Whether the edge is one that its branch is almost never to take.
bool isUnlikelyEdge(const ControlFlow &flow, unsigned from, unsigned to);

/// A guess from the shape of a sass function: runs of each block per call.
SmallVector<float> estimateBlockFrequencies(const ControlFlow &flow);

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_BLOCKFREQUENCY_H
