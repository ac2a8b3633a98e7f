//===- SASSOps.h - Functions and variables of the sass dialect --*- C++ -*-===//

#ifndef PTXOPT_DIALECT_SASS_SASSOPS_H
#define PTXOPT_DIALECT_SASS_SASSOPS_H

#include "PtxOpt/Dialect/SASS/Inst.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

#define GET_OP_CLASSES
#include "PtxOpt/Dialect/SASS/SASSOps.h.inc"

#endif // PTXOPT_DIALECT_SASS_SASSOPS_H
