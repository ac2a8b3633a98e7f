//===- Process.h - Run the program under the hooks --------------*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_PROCESS_H
#define TOOLS_PTXOPT_EXEC_PROCESS_H

#include "Common/Session.h"
#include "PtxOpt/Support/Files.h"

#include <chrono>

namespace ptxopt::exec {

struct Outcome {
  /// "exit status 3", or "signal 11".
  std::string describe() const;
  bool isSuccess() const { return wasStopped || status == 0; }

  /// As `waitpid` gives it.
  int status = 0;
  /// By us: for its time, because it had done enough, or for an interrupt.
  bool wasStopped = false;
  double seconds = 0;
  std::vector<json::Object> events;
  /// The end of what it printed, unless that went to the user.
  std::string output;
};

class Runner {
public:
  /// Sets up the cache, and holds signals back from now on.
  static Expected<Runner> create(std::vector<std::string> command,
                                 std::vector<std::string> options);

  /// Gives the program our standard streams and signals.
  Expected<Outcome> runInForeground();
  /// With no input, and with its output kept. `isDone` is asked now and then.
  Expected<Outcome>
  runInBackground(Session session, double seconds,
                  llvm::function_ref<bool(const Session &)> isDone = nullptr);

  /// One that measures, with more options for the compiler.
  Session getMeasuringSession(ArrayRef<std::string> moreOptions = {}) const;
  const Session &getSession() const { return session; }
  const TemporaryFolder &getFolder() const { return folder; }
  ArrayRef<std::string> getCommand() const { return command; }
  /// Whether the user has asked us to stop.
  bool wasInterrupted();

private:
  Runner(std::vector<std::string> command, Session session,
         TemporaryFolder folder)
      : command(std::move(command)), session(std::move(session)),
        folder(std::move(folder)) {}
  /// `output` is empty for our own streams.
  Expected<int> start(const Session &run, const std::string &output);

  std::vector<std::string> command;
  Session session;
  TemporaryFolder folder;
  bool isInterrupted = false;
};

/// Ends this process as the program ended.
[[noreturn]] void exitLike(int status);

/// Writes a line of ours to standard error.
void say(const Twine &message);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_PROCESS_H
