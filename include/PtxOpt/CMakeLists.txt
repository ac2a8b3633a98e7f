add_subdirectory(Dialect/PTX)
add_subdirectory(Dialect/SASS)
add_subdirectory(Transforms/SASS/Finalize)
add_subdirectory(Conversion/PTXToSASS)
