ptxopt_tool(ptxopt-translate ptxopt-translate.cpp
  LINK PtxOptPipeline
  UPSTREAM MLIRTranslateLib MLIRTransforms)
