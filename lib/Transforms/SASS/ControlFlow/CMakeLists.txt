ptxopt_library(PtxOptSASSControlFlow
  Branches.cpp
  IfConvert.cpp
  LayOutBlocks.cpp
  LocalizeUniformValues.cpp
  LowerCollectives.cpp
  PlaceConvergenceBarriers.cpp
  PrintUniformity.cpp
  SerializeLanes.cpp
  SplitAddresses.cpp
  UniformChoice.cpp
  UniformPressure.cpp
  UseUniformRegisters.cpp
  WarpSyncs.cpp
  LINK PtxOptUniformity PtxOptTransformUtils)
