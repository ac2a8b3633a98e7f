ptxopt_tool(ptxopt-run ptxopt-run.cpp NO_MLIR LINK PtxOptRuntime)
add_dependencies(ptxopt-run ptxopt-sim)
