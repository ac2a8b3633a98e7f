ptxopt_library(PtxOptRegisters
  AllocateRegisters.cpp
  AssignSpillSlots.cpp
  ChooseBudget.cpp
  Coalesce.cpp
  CostModel.cpp
  DependenceGraph.cpp
  JoinTuples.cpp
  ListScheduler.cpp
  LiveRanges.cpp
  OrderForPressure.cpp
  RegisterLimits.cpp
  RegisterPlan.cpp
  ScheduleForLatency.cpp
  Spill.cpp
  SpillPlan.cpp
  LINK PtxOptLatency PtxOptLiveness PtxOptOccupancy PtxOptTransformUtils
       PtxOptUniformity)
