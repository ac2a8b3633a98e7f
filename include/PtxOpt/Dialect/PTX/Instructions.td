//===- Instructions.td - Every instruction of sm_90a -------*- tablegen -*-===//

include "PtxOpt/Dialect/PTX/InstructionBase.td"

include "PtxOpt/Dialect/PTX/Values.td"
include "PtxOpt/Dialect/PTX/Arithmetic.td"
include "PtxOpt/Dialect/PTX/Logic.td"
include "PtxOpt/Dialect/PTX/Memory.td"
include "PtxOpt/Dialect/PTX/Async.td"
include "PtxOpt/Dialect/PTX/Synchronization.td"
include "PtxOpt/Dialect/PTX/Matrix.td"
include "PtxOpt/Dialect/PTX/Texture.td"
include "PtxOpt/Dialect/PTX/Video.td"
include "PtxOpt/Dialect/PTX/Control.td"
