cmake_minimum_required(VERSION 3.24)
project(FrontEnd C CXX)

find_package(PtxOpt 0.1 REQUIRED)
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

add_library(ExamplePasses MODULE Passes.cpp)
target_link_libraries(ExamplePasses PRIVATE PtxOpt::headers)

add_executable(example-opt example-opt.cpp Passes.cpp)
target_link_libraries(example-opt PRIVATE PtxOpt::backend MLIR LLVM)

configure_file(test/lit.site.cfg.py.in test/lit.site.cfg.py @ONLY)
find_program(LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_custom_target(check ${LIT} -sv test DEPENDS example-opt ExamplePasses)
