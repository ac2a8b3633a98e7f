# What `cmake --install` and `cpack` give.

# Our libraries are not part of the interface, so front ends get them as one.
# Like them, it links no MLIR target: the front end chooses static or shared.
ptxopt_static_libraries(objects "^PtxOpt" PtxOptInitAll)
list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_library(PtxOptBackend STATIC ${objects})
set_target_properties(PtxOptBackend PROPERTIES EXPORT_NAME backend
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_features(PtxOptBackend INTERFACE cxx_std_20)

# A pass plugin links nothing: it finds the code in the tool that loads it.
add_library(PtxOptHeaders INTERFACE)
set_target_properties(PtxOptHeaders PROPERTIES EXPORT_NAME headers)
target_compile_features(PtxOptHeaders INTERFACE cxx_std_20)

install(TARGETS ptxopt PtxOptBackend PtxOptHeaders ptxopt-as EXPORT PtxOpt
        INCLUDES DESTINATION include)
install(TARGETS ptxopt-opt ptxopt-lsp-server ptxopt-translate ptxopt-run ptxopt-tune
                ptxopt-sim ptxopt-mgpu ptxopt-exec ptxopt-audit ptxopt-hook ptxopt-time-cubins)
if(TARGET PtxOptPlugin)
  install(TARGETS PtxOptPlugin LIBRARY DESTINATION lib)
endif()
install(PROGRAMS tools/ptxopt-shadow/ptxopt-shadow TYPE BIN)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/ptxopt-selftest TYPE BIN)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/ptxopt-selftest DESTINATION lib)

# The headers of the C++ interface, and those that they include.
install(DIRECTORY include/PtxOpt-c TYPE INCLUDE)
foreach(root ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  foreach(folder Analysis Dialect Pipeline Support Target Transforms/Options
                 Transforms/PTX Transforms/SASS/Registers Transforms/Utils)
    install(DIRECTORY ${root}/include/PtxOpt/${folder}/ OPTIONAL
            DESTINATION include/PtxOpt/${folder}
            FILES_MATCHING REGEX "\\.(h|h\\.inc|def)$"
            REGEX "/(CMakeFiles|Instructions)$" EXCLUDE)
  endforeach()
endforeach()
install(FILES include/PtxOpt/InitAll.h DESTINATION include/PtxOpt)

# The notices of the libraries that are linked in, as Debian's packages give them.
foreach(package libmlir-22-dev llvm-22-dev libzstd-dev zlib1g-dev libc6-dev libstdc++6)
  if(EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright notices/${package}.txt COPYONLY)
  endif()
endforeach()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/notices)
install(DIRECTORY ${PROJECT_BINARY_DIR}/notices DESTINATION share/doc/PtxOpt)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(PtxOptConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/PtxOptConfigVersion.cmake
        DESTINATION lib/cmake/PtxOpt)
install(EXPORT PtxOpt NAMESPACE PtxOpt:: FILE PtxOptConfig.cmake
        DESTINATION lib/cmake/PtxOpt)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
