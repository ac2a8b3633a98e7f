ptxopt_library(PtxOptCallGraph CallGraph.cpp NO_MLIR)
ptxopt_library(PtxOptControlFlow ControlFlow.cpp)
ptxopt_library(PtxOptLatency Latency.cpp NO_MLIR LINK PtxOptSASSTable)
ptxopt_library(PtxOptUniformity Joins.cpp Uniformity.cpp
  LINK PtxOptControlFlow PtxOptSASSDialect)
ptxopt_library(PtxOptOccupancy Occupancy.cpp NO_MLIR)
ptxopt_library(PtxOptLaunchLimits LaunchLimits.cpp
  LINK PtxOptOccupancy PtxOptSASSDialect)
ptxopt_library(PtxOptLiveness BlockFrequency.cpp Liveness.cpp
  LINK PtxOptControlFlow PtxOptSASSDialect)
add_subdirectory(PTX)
add_subdirectory(SASS)
