add_library(ptxopt SHARED)
ptxopt_configure_target(ptxopt PtxOpt.cpp)
ptxopt_static_archives(archives MLIRPass MLIRTransforms LLVMRemarks)
target_link_libraries(ptxopt PRIVATE PtxOptDriver ${archives})
# The precompiled header was made without the macro that CMake would define.
set_target_properties(ptxopt PROPERTIES DEFINE_SYMBOL "")
# The host program may have an LLVM of its own.
target_link_options(ptxopt PRIVATE -Wl,--exclude-libs,ALL -Wl,--no-undefined)
