ptxopt_library(PtxOptGPUTarget
  AttachTarget.cpp
  Compile.cpp
  Dialect.cpp
  InferDynamicShared.cpp
  Link.cpp
  LowerVectors.cpp
  Pipeline.cpp
  Registration.cpp
  SourceMap.cpp
  TargetAttr.cpp
  LINK PtxOptDriver)
