ptxopt_library(PtxOptDriver ApplyTuning.cpp CommandLine.cpp Compiler.cpp Log.cpp
  LINK PtxOptCubinMLIR PtxOptOccupancy PtxOptPTXImport PtxOptPipeline
       PtxOptReport PtxOptTuningFile)
