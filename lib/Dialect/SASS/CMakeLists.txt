ptxopt_library(PtxOptSASSTable
  Encodable.cpp
  Instruction.cpp
  InstructionTable.cpp
  NO_MLIR)

ptxopt_library(PtxOptSASSDialect
  Inst.cpp
  InstParser.cpp
  InstPrinter.cpp
  InstProperties.cpp
  InstVerifier.cpp
  SASSDialect.cpp
  LINK PtxOptSASSTable)
