ptxopt_library(PtxOptPipeline
  InitAll.cpp
  Pipeline.cpp
  Registration.cpp
  LINK
  PtxOptPTXDialect
  PtxOptSASSDialect
)
