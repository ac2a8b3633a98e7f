add_executable(ptxopt-tblgen
  ptxopt-tblgen.cpp
  SASSRecords.cpp
  SASSReference.cpp
  SASSTables.cpp
  SASSViews.cpp
  PTXInstructions.cpp
)
target_compile_options(ptxopt-tblgen PRIVATE -O1)
ptxopt_static_archives(archives LLVMTableGen)
target_link_libraries(ptxopt-tblgen PRIVATE ${archives})
