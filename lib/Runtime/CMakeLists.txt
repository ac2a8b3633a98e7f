ptxopt_library(PtxOptRuntime Device.cpp LaunchSpec.cpp NO_MLIR
  LINK PtxOptSimulator)
