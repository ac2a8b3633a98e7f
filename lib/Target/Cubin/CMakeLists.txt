ptxopt_library(PtxOptCubin
  LineTable.cpp
  Reader.cpp
  Writer.cpp
  NO_MLIR)
