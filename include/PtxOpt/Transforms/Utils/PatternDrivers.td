//===- PatternDrivers.td - The choice of a driver ----------*- tablegen -*-===//

#ifndef PTXOPT_TRANSFORMS_UTILS_PATTERNDRIVERS_TD
#define PTXOPT_TRANSFORMS_UTILS_PATTERNDRIVERS_TD

include "mlir/Pass/PassBase.td"

defvar greedyOption =
    Option<"greedy", "greedy", "bool", "false",
           "Leave the order of the rewrites to MLIR's greedy driver">;

#endif // PTXOPT_TRANSFORMS_UTILS_PATTERNDRIVERS_TD
