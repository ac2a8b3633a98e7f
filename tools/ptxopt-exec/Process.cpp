//===- Process.cpp - Run the program under the hooks ----------------------===//

#include "Process.h"

#include "PtxOpt/Driver/CommandLine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace ptxopt;
using namespace ptxopt::exec;
namespace fs = llvm::sys::fs;
using Clock = std::chrono::steady_clock;

static sigset_t heldSignals, inheritedSignals;
static sighandler_t inheritedChildAction;

void exec::say(const Twine &message) {
  llvm::errs() << ("ptxopt-exec: " + message + "\n").str();
  llvm::errs().clear_error();
}

std::string Outcome::describe() const {
  return WIFSIGNALED(status)
             ? "signal " + std::to_string(WTERMSIG(status))
             : "exit status " + std::to_string(WEXITSTATUS(status));
}

void exec::exitLike(int status) {
  if (WIFSIGNALED(status)) {
    rlimit noCore = {};
    setrlimit(RLIMIT_CORE, &noCore);
    std::signal(WTERMSIG(status), SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(WTERMSIG(status));
  }
  std::_Exit(WEXITSTATUS(status));
}

/// Whoever can write to the cache can choose the code that the program runs.
static Expected<std::string> openCache() {
  llvm::SmallString<128> path;
  if (const char *chosen = std::getenv("PTXOPT_CACHE_DIR"))
    path = chosen;
  else if (llvm::sys::path::cache_directory(path))
    path += "/ptxopt";
  std::error_code error = fs::make_absolute(path);
  for (const char *inside : {"/modules", "/clients"}) {
    std::string folder = (path + inside).str();
    struct stat status = {};
    if (error || (error = fs::create_directories(
                      folder, /*IgnoreExisting=*/true, fs::owner_all)))
      return llvm::createFileError(path, error);
    if (stat(folder.c_str(), &status) || status.st_uid != geteuid() ||
        status.st_mode & (S_IRWXG | S_IRWXO))
      return llvm::createStringError("'" + folder +
                                     "' is not private to this user");
  }
  return path.str().str();
}

static std::string getKey(const Session &session) {
  auto hashFile = [](const Twine &path) {
    auto file = llvm::MemoryBuffer::getFile(path);
    return getHash(file ? (*file)->getBuffer() : "");
  };
  std::string text = hashFile(session.command);
  Log log(llvm::nulls());
  auto line = CommandLine::parse(
      llvm::map_to_vector(session.options,
                          [](const std::string &word) { return word.c_str(); }),
      log);
  if (succeeded(line))
    text += llvm::join(line->allArguments, "\n") +
            hashFile(line->tuningPath.value_or(""));
  return getHash(text);
}

Expected<Runner> Runner::create(std::vector<std::string> command,
                                std::vector<std::string> options) {
  Session session = {.command = fs::getMainExecutable(nullptr, nullptr),
                     .options = std::move(options)};
  if (Error error = openCache().moveInto(session.cache))
    return error;
  Expected<TemporaryFolder> folder = TemporaryFolder::create();
  if (!folder)
    return folder.takeError();
  session.key = getKey(session);
  session.events = *folder / "events";
  if (Error error = writeFile(session.events, ""))
    return llvm::createFileError(session.events, std::move(error));

  sigemptyset(&heldSignals);
  for (int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1,
                     SIGUSR2, SIGALRM, SIGPIPE})
    sigaddset(&heldSignals, signal);
  sigprocmask(SIG_BLOCK, &heldSignals, &inheritedSignals);
  inheritedChildAction = std::signal(SIGCHLD, SIG_DFL);
  return Runner(std::move(command), std::move(session), std::move(*folder));
}

Session Runner::getMeasuringSession(ArrayRef<std::string> moreOptions) const {
  Session result = session;
  llvm::append_range(result.options, moreOptions);
  result.key = getKey(result);
  result.measures = true;
  return result;
}

/// Clients that keep cubins get folders of their own for each key.
static void setEnvironment(const Session &run, const std::string &clients) {
  auto prepend = [](const char *variable, const std::string &value) {
    const char *old = std::getenv(variable);
    setenv(variable, (old && *old ? value + ":" + old : value).c_str(),
           /*replace=*/1);
  };
  std::string libraries =
      llvm::sys::path::parent_path(run.command).str() + "/../lib/";
  prepend("LD_PRELOAD", libraries + "libptxopt-hook.so");
  prepend("LD_AUDIT", libraries + "libptxopt-audit.so");
  setenv(Session::variable, run.encode().c_str(), /*replace=*/1);
  auto redirect = [&](const char *variable) {
    setenv(variable, (clients + "/" + variable).c_str(), /*replace=*/1);
  };
  for (const char *variable :
       {"CUPY_CACHE_DIR", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR",
        "PYTORCH_KERNEL_CACHE_PATH", "NUMBA_CACHE_DIR", "DG_JIT_CACHE_DIR"})
    redirect(variable);
  if (std::getenv("JAX_COMPILATION_CACHE_DIR"))
    redirect("JAX_COMPILATION_CACHE_DIR");
}

Expected<int> Runner::start(const Session &run, const std::string &output) {
  std::string clients = session.cache + "/clients/" + session.key;
  mkdir(clients.c_str(), S_IRWXU);
  utimensat(AT_FDCWD, clients.c_str(), nullptr, 0);
  pid_t child = fork();
  if (child < 0)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  if (child)
    return child;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGCHLD, inheritedChildAction);
  sigprocmask(SIG_SETMASK, &inheritedSignals, nullptr);
  if (!output.empty()) {
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
              S_IRUSR | S_IWUSR),
         STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
  }
  setEnvironment(run, clients);
  auto arguments = llvm::map_to_vector(
      command, [](std::string &word) { return word.data(); });
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  int cause = errno;
  say("'" + command[0] + "' could not be run: " + std::strerror(cause));
  // As a shell has it.
  std::_Exit(cause == ENOENT ? 127 : 126);
}

Expected<Outcome> Runner::runInForeground() {
  Expected<int> child = start(session, "");
  if (!child)
    return child.takeError();
  // The other end of a pipe should see the program close it.
  int nothing = open("/dev/null", O_RDWR);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  Outcome outcome;
  // A terminal sends its signals to the program too.
  for (siginfo_t info; waitpid(*child, &outcome.status, WNOHANG) == 0;)
    if (sigwaitinfo(&heldSignals, &info) > 0 && info.si_signo != SIGCHLD &&
        info.si_code <= 0)
      kill(*child, info.si_signo);
  outcome.events = session.readEvents();
  return outcome;
}

bool Runner::wasInterrupted() {
  sigset_t pending;
  sigpending(&pending);
  for (int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    isInterrupted |= sigismember(&pending, signal);
  return isInterrupted;
}

Expected<Outcome>
Runner::runInBackground(Session run, double seconds,
                        function_ref<bool(const Session &)> isDone) {
  constexpr size_t keptOutput = 2000;
  constexpr timespec pause = {.tv_nsec = 100'000'000};
  std::string output = folder / "output";
  if (Error error = writeFile(run.events, ""))
    return llvm::createFileError(run.events, std::move(error));
  auto begin = Clock::now();
  Expected<int> child = start(run, output);
  if (!child)
    return child.takeError();
  sigset_t ends;
  sigemptyset(&ends);
  sigaddset(&ends, SIGCHLD);
  Outcome outcome;
  while (waitpid(*child, &outcome.status, WNOHANG) == 0) {
    sigtimedwait(&ends, nullptr, &pause);
    outcome.seconds =
        std::chrono::duration<double>(Clock::now() - begin).count();
    if (outcome.seconds > seconds || wasInterrupted() ||
        (isDone && isDone(run))) {
      outcome.wasStopped = true;
      kill(-*child, SIGKILL);
    }
  }
  outcome.events = run.readEvents();
  if (auto file = llvm::MemoryBuffer::getFile(output))
    outcome.output = (*file)->getBuffer().take_back(keptOutput);
  return outcome;
}
