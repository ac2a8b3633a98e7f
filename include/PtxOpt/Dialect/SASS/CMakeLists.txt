ptxopt_tablegen(mlir-tblgen SASSOps.td SASSDialect.h.inc -gen-dialect-decls)
ptxopt_tablegen(mlir-tblgen SASSOps.td SASSDialect.cpp.inc -gen-dialect-defs)
ptxopt_tablegen(mlir-tblgen SASSOps.td SASSOps.h.inc -gen-op-decls)
ptxopt_tablegen(mlir-tblgen SASSOps.td SASSOps.cpp.inc -gen-op-defs)
