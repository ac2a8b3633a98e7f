ptxopt_library(PtxOptTuningFile TuningFile.cpp NO_MLIR)
ptxopt_library(PtxOptTuner Builds.cpp Space.cpp Tuner.cpp Worker.cpp
  NO_MLIR LINK PtxOptCubin PtxOptOccupancy PtxOptRuntime PtxOptTuningFile)
