ptxopt_library(PtxOptCubin
  LineTable.cpp
  Reader.cpp
  Writer.cpp
  NO_MLIR)

ptxopt_library(PtxOptCubinMLIR
  CalleeNeeds.cpp
  Emit.cpp
  EmitCode.cpp
  Import.cpp
  ImportCode.cpp
  Relocatable.cpp
  LINK PtxOptCubin PtxOptSASSDialect PtxOptSASSEncoding)
