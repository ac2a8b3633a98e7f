ptxopt_library(PtxOptOptionPasses
  ApplyLimits.cpp
  PrintStatistics.cpp
  SetCacheOperators.cpp
  LINK PtxOptOccupancy PtxOptPTXDialect)
