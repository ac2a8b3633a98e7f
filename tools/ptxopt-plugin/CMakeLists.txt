# It shares MLIR with the program that loads it, so MLIR must be a shared library.
if(TARGET MLIR)
  add_library(PtxOptPlugin MODULE)
  ptxopt_configure_target(PtxOptPlugin Plugin.cpp)
  target_link_libraries(PtxOptPlugin PRIVATE PtxOptInitAll MLIR LLVM)
  set_source_files_properties(Plugin.cpp PROPERTIES
    COMPILE_DEFINITIONS PTXOPT_VERSION="${PROJECT_VERSION}")
  # The precompiled header was made without the macro that CMake would define.
  set_target_properties(PtxOptPlugin PROPERTIES PREFIX "" DEFINE_SYMBOL "")
  target_link_options(PtxOptPlugin PRIVATE -Wl,--no-undefined)
endif()
