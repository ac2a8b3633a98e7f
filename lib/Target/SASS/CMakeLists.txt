ptxopt_library(PtxOptSASSEncoding Encoding.cpp NO_MLIR LINK PtxOptSASSTable)
