configure_file(ptxopt-shadow ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ptxopt-shadow
               COPYONLY)
