ptxopt_tablegen(mlir-tblgen Passes.td Passes.h.inc -gen-pass-decls -name Combine)
