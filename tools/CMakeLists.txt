add_subdirectory(ptxopt-tblgen)
add_subdirectory(ptxopt-opt)
add_subdirectory(ptxopt-translate)
