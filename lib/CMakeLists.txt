add_subdirectory(Analysis)
add_subdirectory(Transforms/Utils)
