ptxopt_tool(ptxopt-translate ptxopt-translate.cpp
  LINK PtxOptCubinMLIR PtxOptPTXExport PtxOptPTXImport
  UPSTREAM MLIRTranslateLib MLIRTransforms)
