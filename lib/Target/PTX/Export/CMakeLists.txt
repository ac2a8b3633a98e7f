ptxopt_library(PtxOptPTXExport
  Body.cpp
  Module.cpp
  LINK PtxOptPTXDialect)
