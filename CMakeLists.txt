cmake_minimum_required(VERSION 3.24)
project(PtxOpt VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Assertions stay on in every build: stopping is better than wrong code.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(PTXOPT_WERROR "Treat warnings as errors" OFF)
option(PTXOPT_FUZZER "Build for libFuzzer, with ASan and UBSan" OFF)

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "PtxOpt needs MLIR 22, not ${LLVM_PACKAGE_VERSION}")
endif()

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
                    ${PROJECT_BINARY_DIR}/include)
include_directories(include)
add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers -Wno-sign-compare
                    -Wno-deprecated-declarations  # libstdc++ 12 trips over its own.
                    -fno-exceptions -ffunction-sections -fdata-sections
                    $<$<BOOL:${PTXOPT_WERROR}>:-Werror>)
add_link_options(-Wl,--gc-sections)
if(PTXOPT_FUZZER)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined
                      -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_link_options(-fsanitize=fuzzer-no-link,address,undefined)
endif()
include(cmake/AddPtxOpt.cmake)

add_subdirectory(include/PtxOpt)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(test)
add_subdirectory(bench)
include(cmake/Install.cmake)
