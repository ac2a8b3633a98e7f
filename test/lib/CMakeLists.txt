ptxopt_tool(ptxopt-test-encoding ptxopt-test-encoding.cpp NO_MLIR
  LINK PtxOptCubin PtxOptSASSEncoding)

option(PTXOPT_FUZZER "Build ptxopt-fuzz-import, with clang's libFuzzer" OFF)
if(PTXOPT_FUZZER)
  ptxopt_tool(ptxopt-fuzz-import ptxopt-fuzz-import.cpp
    LINK PtxOptPTXImport
    UPSTREAM MLIRControlFlowInterfaces MLIRSideEffectInterfaces)
  target_compile_options(PtxOptPTXImport PRIVATE -fsanitize=fuzzer-no-link)
  target_link_options(ptxopt-fuzz-import PRIVATE -fsanitize=fuzzer)
endif()
