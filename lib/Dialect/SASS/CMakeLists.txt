ptxopt_library(PtxOptSASSTable
  Encodable.cpp
  Instruction.cpp
  InstructionTable.cpp
  NO_MLIR)

ptxopt_library(PtxOptSASSDialect
  Builder.cpp
  BuilderArithmetic.cpp
  Calls.cpp
  Fold.cpp
  Inst.cpp
  InstParser.cpp
  InstPrinter.cpp
  InstProperties.cpp
  InstVerifier.cpp
  KnownBits.cpp
  SASSDialect.cpp
  Stage.cpp
  LINK PtxOptSASSTable)
