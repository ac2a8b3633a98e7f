add_library(ptxopt-sim SHARED)
ptxopt_configure_target(ptxopt-sim Activity.cpp Driver.cpp Memory.cpp Streams.cpp
  TensorMaps.cpp Textures.cpp NO_MLIR LINK PtxOptSimulator)
ptxopt_static_archives(archives)
target_link_libraries(ptxopt-sim PRIVATE ${archives})
# The host program may have an LLVM of its own.
target_link_options(ptxopt-sim PRIVATE -Wl,--exclude-libs,ALL -Wl,--no-undefined)
