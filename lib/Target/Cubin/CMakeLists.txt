ptxopt_library(PtxOptCubin
  LineTable.cpp
  Reader.cpp
  Writer.cpp
  NO_MLIR)

ptxopt_library(PtxOptCubinMLIR
  AddressTable.cpp
  CalleeNeeds.cpp
  Emit.cpp
  EmitCode.cpp
  Import.cpp
  ImportCode.cpp
  Unified.cpp
  LINK PtxOptCallGraph PtxOptCubin PtxOptOccupancy PtxOptSASSDialect
       PtxOptSASSEncoding)
