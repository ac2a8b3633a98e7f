ptxopt_library(PtxOptTransformUtils
  DeadCode.cpp
  Edges.cpp
  SSARepair.cpp
  LINK PtxOptControlFlow)
