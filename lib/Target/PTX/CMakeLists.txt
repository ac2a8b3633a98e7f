ptxopt_library(PtxOptPTXImport
  Bodies.cpp
  Declarations.cpp
  Expression.cpp
  Fingerprint.cpp
  Importer.cpp
  Initializers.cpp
  Instructions.cpp
  Lexer.cpp
  ModuleImporter.cpp
  Operands.cpp
  Parameters.cpp
  SSABuilder.cpp
  Spellings.cpp
  Statements.cpp
  Symbols.cpp
  Waits.cpp
  LINK PtxOptPTXDialect PtxOptTransformUtils)

add_subdirectory(Export)
