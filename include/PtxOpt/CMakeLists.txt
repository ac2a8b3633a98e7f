add_subdirectory(Dialect/PTX)
add_subdirectory(Dialect/SASS)
