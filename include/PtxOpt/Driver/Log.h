//===- Log.h - Messages in ptxas's format -----------------------*- C++ -*-===//
//
// Build tools parse these messages, so they name ptxas as their author.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DRIVER_LOG_H
#define PTXOPT_DRIVER_LOG_H

#include "PtxOpt/Support/MLIR.h"
#include "llvm/Support/raw_ostream.h"

namespace mlir {
class Diagnostic;
} // namespace mlir

namespace ptxopt {

class Log {
public:
  enum class Warnings : uint8_t { Show, Hide, AreErrors };

  explicit Log(raw_ostream &os) : os(os) {}

  void info(const Twine &message) { print("info", message); }
  /// A line that continues the message before it.
  void detail(const Twine &message) { os << "    " << message << '\n'; }
  /// What another log has written.
  void append(StringRef messages) { os << messages; }
  void warning(const Twine &message, const Twine &place = {});
  /// For what ends the run at once, such as a bad option.
  LogicalResult fatal(const Twine &message, const Twine &place = {});
  void report(Diagnostic &diagnostic);
  /// Fails, with a last message, if there has been an error.
  LogicalResult checkErrors();

  Warnings warnings = Warnings::Show;

private:
  void print(StringRef severity, const Twine &message, const Twine &place = {});

  raw_ostream &os;
  bool hasErrors = false;
};

} // namespace ptxopt

#endif // PTXOPT_DRIVER_LOG_H
