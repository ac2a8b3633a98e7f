add_subdirectory(Analysis)
add_subdirectory(Transforms/Utils)
add_subdirectory(Dialect/SASS)
add_subdirectory(Target/SASS)
