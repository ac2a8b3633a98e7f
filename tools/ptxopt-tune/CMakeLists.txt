ptxopt_tool(ptxopt-tune ptxopt-tune.cpp NO_MLIR LINK PtxOptTuner)
add_dependencies(ptxopt-tune ptxopt-as)
