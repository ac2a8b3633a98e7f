ptxopt_library(PtxOptPipeline
  Extensions.cpp
  Pipeline.cpp
  Registration.cpp
  LINK
  PtxOptFinalize
  PtxOptOptionPasses
  PtxOptCombine
  PtxOptPTXDialect
  PtxOptPTXTransforms
  PtxOptPTXToSASS
  PtxOptSASSControlFlow
  PtxOptRegisters
  PtxOptSASSDialect
)

# Apart, so that ptxopt-as stays free of upstream's dialects and of NVPTX.
ptxopt_library(PtxOptInitAll InitAll.cpp LINK PtxOptGPUTarget)
