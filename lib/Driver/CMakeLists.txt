ptxopt_library(PtxOptDriver ApplyTuning.cpp CommandLine.cpp Compiler.cpp
  IRInput.cpp Log.cpp MatchLaunches.cpp
  LINK PtxOptCubinMLIR PtxOptLaunchLimits PtxOptPTXExport PtxOptPTXImport
       PtxOptPipeline PtxOptReport PtxOptTuningFile)
