ptxopt_library(PtxOptSASSControlFlow
  Branches.cpp
  ClassifyCalls.cpp
  FindWaitingKernels.cpp
  IfConvert.cpp
  LayOutBlocks.cpp
  LocalizeUniformValues.cpp
  LowerCollectives.cpp
  MarkColdPaths.cpp
  PlaceConvergenceBarriers.cpp
  PrintUniformity.cpp
  SerializeLanes.cpp
  SplitAddresses.cpp
  UniformChoice.cpp
  UniformPressure.cpp
  UseUniformRegisters.cpp
  WarpSyncs.cpp
  LINK PtxOptCallGraph PtxOptUniformity PtxOptTransformUtils)
