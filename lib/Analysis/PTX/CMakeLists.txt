ptxopt_library(PtxOptPTXAnalysis
  Access.cpp
  Induction.cpp
  Match.cpp
  ValueFacts.cpp
  LINK PtxOptControlFlow PtxOptPTXDialect)
