ptxopt_library(PtxOptSASSAnalysis
  CallSites.cpp
  LiveRanges.cpp
  MemoryOrder.cpp
  Mobility.cpp
  PressureProfile.cpp
  RegisterLimits.cpp
  Rematerialization.cpp
  SlotColoring.cpp
  SpillFrame.cpp
  LINK PtxOptLaunchLimits PtxOptLiveness PtxOptUniformity)
