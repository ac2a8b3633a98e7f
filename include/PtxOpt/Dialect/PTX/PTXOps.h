//===- PTXOps.h - The ptx dialect -------------------------------*- C++ -*-===//
//
// A module of this dialect may have the attribute `ptxopt.target`, which is
// "sm_90" or "sm_90a", and `ptxopt.separate_samplers` for texmode_independent.
// A location is a place in the PTX file. Where `.loc` applies, it is a FusedLoc
// of that, whose metadata is the place in the source.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_PTX_PTXOPS_H
#define PTXOPT_DIALECT_PTX_PTXOPS_H

#include "PtxOpt/Dialect/PTX/Inst.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include "PtxOpt/Dialect/PTX/PTXDialect.h.inc"

#define GET_OP_CLASSES
#include "PtxOpt/Dialect/PTX/PTXOps.h.inc"

#endif // PTXOPT_DIALECT_PTX_PTXOPS_H
