ptxopt_tool(ptxopt-test-encoding ptxopt-test-encoding.cpp NO_MLIR
  LINK PtxOptCubin PtxOptDisassembly PtxOptSASSEncoding)

ptxopt_tool(ptxopt-test-mutants ptxopt-test-mutants.cpp NO_MLIR
  LINK PtxOptLatency PtxOptRuntime)

if(PTXOPT_FUZZER)
  ptxopt_tool(ptxopt-fuzz-import ptxopt-fuzz-import.cpp
    LINK PtxOptPTXImport
    UPSTREAM MLIRControlFlowInterfaces MLIRSideEffectInterfaces)
  ptxopt_tool(ptxopt-fuzz-cubin ptxopt-fuzz-cubin.cpp NO_MLIR
    LINK PtxOptCubin PtxOptSASSEncoding)
  foreach(target ptxopt-fuzz-import ptxopt-fuzz-cubin)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

add_library(ptxopt-scripted-driver SHARED)
ptxopt_configure_target(ptxopt-scripted-driver ScriptedDriver.cpp NO_MLIR
  LINK PtxOptCubin)
ptxopt_static_archives(archives)
target_link_libraries(ptxopt-scripted-driver PRIVATE ptxopt-sim ${archives})
target_link_options(ptxopt-scripted-driver PRIVATE -Wl,--exclude-libs,ALL)

add_executable(ptxopt-test-threads ptxopt-test-threads.cpp)
target_compile_options(ptxopt-test-threads PRIVATE -O1)
target_link_libraries(ptxopt-test-threads PRIVATE ptxopt Threads::Threads)

if(PTXOPT_STATIC)
  add_executable(ptxopt-test-allocator ptxopt-test-allocator.cpp)
  target_compile_options(ptxopt-test-allocator PRIVATE -fno-builtin)
  target_link_libraries(ptxopt-test-allocator PRIVATE PtxOptAllocator Threads::Threads -static)
endif()

add_library(ptxopt-test-recreate MODULE)
ptxopt_configure_target(ptxopt-test-recreate RecreatePlugin.cpp)
set_target_properties(ptxopt-test-recreate PROPERTIES DEFINE_SYMBOL "")
