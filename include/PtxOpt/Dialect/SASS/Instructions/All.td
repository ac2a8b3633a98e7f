//===- All.td - Every instruction of every target ----------*- tablegen -*-===//

include "PtxOpt/Dialect/SASS/Instructions/Schema.td"

include "PtxOpt/Dialect/SASS/Instructions/Pseudo.td"
include "PtxOpt/Dialect/SASS/Instructions/Integer.td"
include "PtxOpt/Dialect/SASS/Instructions/Float.td"
include "PtxOpt/Dialect/SASS/Instructions/Conversion.td"
include "PtxOpt/Dialect/SASS/Instructions/Memory.td"
include "PtxOpt/Dialect/SASS/Instructions/Warp.td"
include "PtxOpt/Dialect/SASS/Instructions/Control.td"
include "PtxOpt/Dialect/SASS/Instructions/Tensor.td"
include "PtxOpt/Dialect/SASS/Instructions/Async.td"
include "PtxOpt/Dialect/SASS/Instructions/Texture.td"

include "PtxOpt/Dialect/SASS/Instructions/Ampere.td"
