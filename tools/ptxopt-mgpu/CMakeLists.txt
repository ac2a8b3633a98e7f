# The program chooses its driver, libcuda or libptxopt-sim, so none is linked.
add_library(ptxopt-mgpu SHARED)
ptxopt_configure_target(ptxopt-mgpu Runtime.cpp NO_MLIR)
