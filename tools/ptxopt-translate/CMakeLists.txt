ptxopt_tool(ptxopt-translate ptxopt-translate.cpp
  LINK PtxOptCubinMLIR PtxOptPTXImport PtxOptPipeline
  UPSTREAM MLIRTranslateLib MLIRTransforms)
