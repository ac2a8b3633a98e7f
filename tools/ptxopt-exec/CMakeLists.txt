# What the command and the library inside the program both need.
ptxopt_library(PtxOptExecCommon Common/Cache.cpp Common/FatBinary.cpp Common/Session.cpp
  NO_MLIR LINK PtxOptCubin)

ptxopt_tool(ptxopt-exec
  Compare.cpp Compile.cpp Page.cpp Process.cpp Profile.cpp Summary.cpp Tune.cpp ptxopt-exec.cpp
  LINK PtxOptDriver PtxOptExecCommon
  UPSTREAM MLIRParser MLIRPass MLIRTransforms LLVMRemarks)
set_source_files_properties(ptxopt-exec.cpp PROPERTIES
  COMPILE_DEFINITIONS PTXOPT_VERSION="${PROJECT_VERSION}")
# Static, so that the two libraries below are not loaded into it.
target_link_options(ptxopt-exec PRIVATE -static)
if(TARGET PtxOptAllocator)
  target_link_libraries(ptxopt-exec PRIVATE PtxOptAllocator)
endif()

add_library(ptxopt-hook SHARED)
ptxopt_configure_target(ptxopt-hook
  Hook/Bind.cpp Hook/Launches.cpp Hook/Loads.cpp Hook/NVRTC.cpp Hook/Replay.cpp Hook/Timer.cpp
  Hook/nvJitLink.cpp NO_MLIR LINK PtxOptExecCommon)
ptxopt_static_archives(archives)
target_link_libraries(ptxopt-hook PRIVATE ${archives})
# The program may have an LLVM and a C++ library of its own, and sees none of ours.
target_link_options(ptxopt-hook PRIVATE -Wl,--no-undefined
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Hook/Exports.map)

add_library(ptxopt-audit SHARED Hook/Audit.cpp)
target_compile_options(ptxopt-audit PRIVATE -O2 -ffreestanding -fno-stack-protector)
target_link_options(ptxopt-audit PRIVATE -nostdlib)
add_dependencies(ptxopt-exec ptxopt-audit ptxopt-hook)
