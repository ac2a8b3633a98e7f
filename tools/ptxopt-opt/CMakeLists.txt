ptxopt_tool(ptxopt-opt ptxopt-opt.cpp
  LINK PtxOptPipeline
  UPSTREAM MLIROptLib MLIRTransforms LLVMRemarks)
