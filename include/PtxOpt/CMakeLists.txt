add_subdirectory(Dialect/SASS)
