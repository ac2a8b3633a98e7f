ptxopt_library(PtxOptFinalize
  AssignScoreboards.cpp
  BalancePipes.cpp
  CheckAllocation.cpp
  Hazards.cpp
  LowerCalls.cpp
  LowerCopies.cpp
  Moves.cpp
  PassOnStack.cpp
  PlaceWaits.cpp
  ScheduleAllocated.cpp
  SetControlBits.cpp
  LINK PtxOptControlFlow PtxOptLatency PtxOptSASSDialect)
