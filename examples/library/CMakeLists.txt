cmake_minimum_required(VERSION 3.24)
project(Compile C)

find_package(PtxOpt REQUIRED)
add_executable(compile compile.c)
target_link_libraries(compile PRIVATE PtxOpt::ptxopt)
