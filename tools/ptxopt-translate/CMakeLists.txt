ptxopt_tool(ptxopt-translate ptxopt-translate.cpp
  LINK PtxOptCubinMLIR PtxOptPTXImport
  UPSTREAM MLIRTranslateLib MLIRTransforms)
