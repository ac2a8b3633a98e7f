ptxopt_library(PtxOptAssembler Assembler.cpp LINK PtxOptDriver)
target_include_directories(PtxOptAssembler INTERFACE .)
set_source_files_properties(Assembler.cpp PROPERTIES
  COMPILE_DEFINITIONS PTXOPT_VERSION="${PROJECT_VERSION}")

ptxopt_tool(ptxopt-as ptxopt-as.cpp
  LINK PtxOptAssembler
  UPSTREAM MLIRParser MLIRPass MLIRTransforms LLVMRemarks)
# It has to start fast, and to run where LLVM is not installed. Turn this
# off for sanitizers and heap profilers, which need the C library's malloc.
option(PTXOPT_STATIC "Link ptxopt-as statically" ON)
if(PTXOPT_STATIC)
  add_library(PtxOptAllocator OBJECT Allocator.cpp)
  target_compile_options(PtxOptAllocator PRIVATE -O2 -fno-builtin
                         -ftls-model=local-exec)
  target_link_libraries(ptxopt-as PRIVATE PtxOptAllocator -static)
endif()
