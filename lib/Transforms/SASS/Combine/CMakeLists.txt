ptxopt_library(PtxOptCombine
  Arithmetic.cpp
  Bytes.cpp
  CSE.cpp
  Combine.cpp
  GuardChoices.cpp
  HoistInvariants.cpp
  Logic.cpp
  RemoveDeadCode.cpp
  SplitWideProducts.cpp
  LINK PtxOptControlFlow PtxOptSASSDialect PtxOptTransformUtils)
