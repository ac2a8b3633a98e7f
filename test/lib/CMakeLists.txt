ptxopt_tool(ptxopt-test-encoding ptxopt-test-encoding.cpp NO_MLIR
  LINK PtxOptCubin PtxOptSASSEncoding)
