ptxopt_library(PtxOptSASSDialect
  Inst.cpp
  InstParser.cpp
  InstPrinter.cpp
  InstProperties.cpp
  InstVerifier.cpp
  SASSDialect.cpp
  LINK PtxOptSASSTable)
