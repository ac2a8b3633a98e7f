ptxopt_library(PtxOptSASSTransformUtils
  Branches.cpp
  LINK PtxOptSASSDialect PtxOptTransformUtils)
