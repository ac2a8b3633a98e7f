# What `cmake --install` and `cpack` give: the tools, the C API and the simulator.

install(TARGETS ptxopt ptxopt-as EXPORT PtxOpt)
install(EXPORT PtxOpt NAMESPACE PtxOpt:: FILE PtxOptConfig.cmake
        DESTINATION lib/cmake/PtxOpt)
install(TARGETS ptxopt-opt ptxopt-translate ptxopt-run ptxopt-tune ptxopt-sim)
install(PROGRAMS tools/ptxopt-shadow/ptxopt-shadow TYPE BIN)
install(DIRECTORY include/PtxOpt-c TYPE INCLUDE)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
