ptxopt_library(PtxOptDriver CommandLine.cpp Compiler.cpp Log.cpp
  LINK PtxOptCubinMLIR PtxOptOccupancy PtxOptPTXImport PtxOptPipeline)
