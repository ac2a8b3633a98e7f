ptxopt_library(PtxOptPTXDialect
  Inst.cpp
  InstRegistration.cpp
  InstSyntax.cpp
  InstVerifier.cpp
  InstructionTable.cpp
  PTXDialect.cpp)
