ptxopt_library(PtxOptGuard Guard.cpp NO_MLIR)
target_compile_options(PtxOptGuard PRIVATE -fexceptions)
target_link_options(PtxOptGuard INTERFACE -Wl,--wrap=abort,--wrap=__assert_fail)

add_library(ptxopt SHARED)
ptxopt_configure_target(ptxopt PtxOpt.cpp)
ptxopt_static_archives(archives MLIRParser MLIRPass MLIRTransforms LLVMRemarks)
target_link_libraries(ptxopt PRIVATE PtxOptDriver PtxOptGuard ${archives})
# The precompiled header was made without the macro that CMake would define.
set_target_properties(ptxopt PROPERTIES DEFINE_SYMBOL "")
# The host program may have an LLVM of its own.
target_link_options(ptxopt PRIVATE -Wl,--exclude-libs,ALL -Wl,--no-undefined)
