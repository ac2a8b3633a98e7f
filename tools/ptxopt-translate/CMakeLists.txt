ptxopt_tool(ptxopt-translate ptxopt-translate.cpp
  LINK PtxOptCubinMLIR PtxOptPipeline
  UPSTREAM MLIRTranslateLib MLIRTransforms)
