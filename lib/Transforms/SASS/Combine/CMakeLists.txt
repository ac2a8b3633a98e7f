ptxopt_library(PtxOptCombine
  Arithmetic.cpp
  Bytes.cpp
  Combine.cpp
  GuardChoices.cpp
  HoistInvariants.cpp
  Logic.cpp
  RemoveDeadCode.cpp
  ShareInstructions.cpp
  SplitWideProducts.cpp
  LINK PtxOptControlFlow PtxOptSASSDialect PtxOptTransformUtils)
