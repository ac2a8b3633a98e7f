ptxopt_tool(ptxopt-test-encoding ptxopt-test-encoding.cpp NO_MLIR
  LINK PtxOptCubin PtxOptSASSEncoding)

option(PTXOPT_FUZZER "Build ptxopt-fuzz-import, with clang's libFuzzer" OFF)
if(PTXOPT_FUZZER)
  ptxopt_tool(ptxopt-fuzz-import ptxopt-fuzz-import.cpp
    LINK PtxOptPTXImport
    UPSTREAM MLIRControlFlowInterfaces MLIRSideEffectInterfaces)
  # Unlike -fsanitize=fuzzer-no-link, this suits the precompiled header.
  target_compile_options(PtxOptPTXImport PRIVATE
    -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  target_link_options(ptxopt-fuzz-import PRIVATE -fsanitize=fuzzer)
endif()
# Built on request, with Clang: its own copies of the sources are instrumented.
get_target_property(table PtxOptSASSTable SOURCES)
list(TRANSFORM table PREPEND ${PROJECT_SOURCE_DIR}/lib/Dialect/SASS/)
ptxopt_tool(ptxopt-fuzz-cubin ptxopt-fuzz-cubin.cpp ${table}
  ${PROJECT_SOURCE_DIR}/lib/Target/Cubin/Reader.cpp
  ${PROJECT_SOURCE_DIR}/lib/Target/SASS/Encoding.cpp
  NO_MLIR)
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(ptxopt-fuzz-cubin PRIVATE ${sanitize})
target_link_options(ptxopt-fuzz-cubin PRIVATE ${sanitize})
set_target_properties(ptxopt-fuzz-cubin PROPERTIES EXCLUDE_FROM_ALL ON)
ptxopt_tool(ptxopt-test-mutants ptxopt-test-mutants.cpp NO_MLIR
  LINK PtxOptLatency PtxOptRuntime)

add_library(ptxopt-scripted-driver SHARED)
ptxopt_configure_target(ptxopt-scripted-driver ScriptedDriver.cpp NO_MLIR
  LINK PtxOptCubin)
ptxopt_static_archives(archives)
target_link_libraries(ptxopt-scripted-driver PRIVATE ptxopt-sim ${archives})
target_link_options(ptxopt-scripted-driver PRIVATE -Wl,--exclude-libs,ALL)
