ptxopt_library(PtxOptRuntime Command.cpp Compare.cpp Device.cpp LaunchSpec.cpp
  NO_MLIR LINK PtxOptSimulator)
