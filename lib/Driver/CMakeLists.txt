ptxopt_library(PtxOptDriver ApplyTuning.cpp CommandLine.cpp Compiler.cpp Log.cpp
  MatchLaunches.cpp
  LINK PtxOptCubinMLIR PtxOptLaunchLimits PtxOptPTXImport PtxOptPipeline
       PtxOptReport PtxOptTuningFile)
