ptxopt_library(PtxOptControlFlow ControlFlow.cpp)
ptxopt_library(PtxOptLatency Latency.cpp NO_MLIR LINK PtxOptSASSTable)
