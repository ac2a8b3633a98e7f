# The page's three files become one string in the compiler.
foreach(part html css js)
  file(READ Page.${part} ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page.${part})
endforeach()
string(REPLACE @STYLE@ "${css}" page "${html}")
string(REPLACE @SCRIPT@ "${js}" page "${page}")
file(CONFIGURE OUTPUT Page.html.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)

ptxopt_library(PtxOptDisassembly Disassembly.cpp NO_MLIR LINK PtxOptSASSTable)

ptxopt_library(PtxOptReport
  Collector.cpp
  HTML.cpp
  JSON.cpp
  Pressure.cpp
  Report.cpp
  Sentences.cpp
  Text.cpp
  LINK PtxOptCubinMLIR PtxOptDisassembly PtxOptLiveness PtxOptOccupancy PtxOptPTXImport)
target_include_directories(PtxOptReport PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
