ptxopt_library(PtxOptTransformUtils
  Edges.cpp
  SSARepair.cpp
  LINK PtxOptControlFlow)
