ptxopt_library(PtxOptPTXToSASS
  Address.cpp
  Bits.cpp
  Control.cpp
  ConvertPTXToSASS.cpp
  Integer.cpp
  Layout.cpp
  Memory.cpp
  Selector.cpp
  SpecialRegisters.cpp
  Values.cpp
  LINK PtxOptControlFlow PtxOptPTXDialect PtxOptSASSDialect)
