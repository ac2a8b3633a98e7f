ptxopt_tool(ptxopt-time-cubins ptxopt-time-cubins.cpp NO_MLIR LINK PtxOptRuntime)
