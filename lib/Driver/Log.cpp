//===- Log.cpp - Messages in ptxas's format -------------------------------===//

#include "PtxOpt/Driver/Log.h"
#include "mlir/IR/Diagnostics.h"

using namespace ptxopt;

void Log::print(StringRef severity, const Twine &message, const Twine &place) {
  // One write, so that the lines of a parallel build do not mix.
  os << ("ptxas " + place + severity + std::string(8 - severity.size(), ' ') +
         ": " + message + "\n")
            .str();
}

void Log::warning(const Twine &message, const Twine &place) {
  hasErrors |= warnings == Warnings::AreErrors;
  if (warnings != Warnings::Hide)
    print(warnings == Warnings::Show ? "warning" : "error", message, place);
}

LogicalResult Log::fatal(const Twine &message, const Twine &place) {
  print("fatal", message, place);
  return failure();
}

void Log::report(Diagnostic &diagnostic) {
  std::string place, message = diagnostic.str();
  if (auto at = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>())
    place = (at.getFilename().strref() + ", line " + Twine(at.getLine()) + "; ")
                .str();
  switch (diagnostic.getSeverity()) {
  case DiagnosticSeverity::Error:
    hasErrors = true;
    // XLA learns the newest version from the exact form of this message.
    return print(message.starts_with("Unsupported .version") ? "fatal"
                                                             : "error",
                 message, place);
  case DiagnosticSeverity::Warning:
    return warning(message, place);
  default:
    return print("info", message, place);
  }
}

LogicalResult Log::checkErrors() {
  return hasErrors ? fatal("Ptx assembly aborted due to errors") : success();
}
