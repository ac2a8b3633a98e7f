# How PtxOpt's generated files, libraries and tools are declared.
#
# Our libraries link no MLIR target. Each of those depends on the shared
# libLLVM, whose start-up alone takes longer than ptxas's whole run, so it is
# the tool that chooses how to link.

find_package(Threads REQUIRED)

# Every header that TableGen makes. Libraries wait for all of them.
add_custom_target(ptxopt-generated)

# ptxopt_tablegen(TOOL INPUT OUTPUT ARGS...) runs a TableGen back end.
function(ptxopt_tablegen tool input output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${tool} ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} -o ${path} -d ${path}.d
            --write-if-changed
    DEPENDS ${tool} ${input}
    DEPFILE ${path}.d)
  file(RELATIVE_PATH name ${PROJECT_BINARY_DIR} ${path})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${path})
  add_dependencies(ptxopt-generated ${name})
endfunction()

# The precompiled header that the libraries and tools on MLIR share.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(PtxOptPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(PtxOptPrecompiled PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)

function(ptxopt_configure_target name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "NO_MLIR" "" "LINK")
  target_sources(${name} PRIVATE ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  add_dependencies(${name} ptxopt-generated)
  if(ARG_NO_MLIR)
    # Encoder and simulator are small to compile and too slow unoptimized.
    target_compile_options(${name} PRIVATE -O2)
  else()
    target_precompile_headers(${name} REUSE_FROM PtxOptPrecompiled)
  endif()
endfunction()

# ptxopt_library(NAME SOURCES... [NO_MLIR] [LINK our libraries...])
function(ptxopt_library name)
  add_library(${name} STATIC)
  # For pass plugins. Our shared libraries hide them again when they link.
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET default)
  ptxopt_configure_target(${name} ${ARGN})
endfunction()

# The static libraries among the given targets and what they link, as far as
# their names match `pattern`.
function(ptxopt_static_libraries result pattern)
  set(pending ${ARGN})
  set(found "")
  while(NOT pending STREQUAL "")
    list(POP_FRONT pending library)
    if(NOT library MATCHES ${pattern} OR library IN_LIST found)
      continue()
    endif()
    get_target_property(type ${library} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND found ${library})
      get_target_property(needs ${library} INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${needs})
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

add_library(PtxOptOlderGlibc STATIC ${CMAKE_CURRENT_LIST_DIR}/OlderGlibc.c)

# The archives behind the given MLIR and LLVM targets, without libLLVM.so.
function(ptxopt_static_archives result)
  ptxopt_static_libraries(archives "^(MLIR|LLVM)." ${ARGN} LLVMSupport LLVMDemangle)
  list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>")
  set(${result} -Wl,--start-group ${archives} -Wl,--end-group
      PtxOptOlderGlibc -static-libstdc++ -l:libz.a -l:libzstd.a Threads::Threads ${CMAKE_DL_LIBS} PARENT_SCOPE)
endfunction()

# ptxopt_tool(NAME SOURCES... [NO_MLIR] [LINK our libraries...]
#             [UPSTREAM MLIR and LLVM libraries...])
function(ptxopt_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "UPSTREAM")
  add_executable(${name})
  ptxopt_configure_target(${name} ${ARG_UNPARSED_ARGUMENTS})
  # The precompiled header is only accepted under the flags that made it.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  ptxopt_static_archives(archives ${ARG_UPSTREAM})
  target_link_libraries(${name} PRIVATE ${archives})
endfunction()
