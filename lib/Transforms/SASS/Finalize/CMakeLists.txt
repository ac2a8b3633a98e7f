ptxopt_library(PtxOptFinalize
  AssignScoreboards.cpp
  BalancePipes.cpp
  CheckAllocation.cpp
  Hazards.cpp
  IsolateAddresses.cpp
  LowerCalls.cpp
  LowerCopies.cpp
  Moves.cpp
  PassOnStack.cpp
  PlaceWaits.cpp
  ScheduleAllocated.cpp
  SetControlBits.cpp
  LINK PtxOptUniformity PtxOptControlFlow PtxOptLatency PtxOptSASSDialect)
