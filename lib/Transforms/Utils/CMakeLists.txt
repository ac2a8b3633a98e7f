ptxopt_library(PtxOptTransformUtils
  DeadCode.cpp
  Edges.cpp
  PatternDrivers.cpp
  SSARepair.cpp
  LINK PtxOptControlFlow)
