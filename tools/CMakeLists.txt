add_subdirectory(ptxopt-tblgen)
