ptxopt_tool(ptxopt-as ptxopt-as.cpp
  LINK PtxOptDriver
  UPSTREAM MLIRPass MLIRTransforms LLVMRemarks)
set_source_files_properties(ptxopt-as.cpp PROPERTIES
  COMPILE_DEFINITIONS PTXOPT_VERSION="${PROJECT_VERSION}")
# It has to start fast, and to run where LLVM is not installed.
option(PTXOPT_STATIC "Link ptxopt-as statically" ON)
target_link_options(ptxopt-as PRIVATE $<$<BOOL:${PTXOPT_STATIC}>:-static>)
