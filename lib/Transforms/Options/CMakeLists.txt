ptxopt_library(PtxOptOptionPasses ApplyLimits.cpp SetCacheOperators.cpp
  LINK PtxOptOccupancy PtxOptPTXDialect)
