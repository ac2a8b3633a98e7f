ptxopt_library(PtxOptSASSControlFlow
  ClassifyCalls.cpp
  DemoteValues.cpp
  FindWaitingKernels.cpp
  IfConvert.cpp
  LocalizeUniformValues.cpp
  MarkColdPaths.cpp
  PlaceConvergenceBarriers.cpp
  PrintUniformity.cpp
  SerializeLanes.cpp
  SplitAddresses.cpp
  UniformChoice.cpp
  UniformPressure.cpp
  UseUniformRegisters.cpp
  WarpSyncs.cpp
  LINK PtxOptCallGraph PtxOptSASSTransformUtils PtxOptUniformity)
