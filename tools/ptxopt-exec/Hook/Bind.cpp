//===- Bind.cpp - Choose the functions to stand in for --------------------===//

#include "Hook.h"

#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>
#include <unistd.h>

using namespace ptxopt::exec;

static std::atomic<const void *> driverFunction;

Library Library::around(const void *function) {
  Dl_info info;
  return Library(function && dladdr(function, &info)
                     ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                     : nullptr);
}

void *Library::find(const char *name) const {
  return handle ? dlsym(handle, name) : nullptr;
}

Library ptxopt::exec::getDriver() {
  static Library driver = Library::around(driverFunction.load());
  return driver;
}

static void *intercept(StringRef name, void *real);

/// The runtime finds all of the driver through this. Its first version has no
/// last argument, and does not mind one.
static Status getProcAddress(Status (*real)(const char *, void **, int,
                                            uint64_t, void *),
                             const char *name, void **function, int version,
                             uint64_t flags, void *found) {
  Status status = real(name, function, version, flags, found);
  if (!status && *function)
    *function = intercept(name, *function);
  return status;
}

static void *intercept(StringRef name, void *real) {
  name = name.ltrim('_').split('_').first;
  if (name.starts_with("cu") && name.size() > 2 && llvm::isUpper(name[2])) {
    const void *none = nullptr;
    driverFunction.compare_exchange_strong(none, real);
  }
  if (name == "cuGetProcAddress")
    return Thunks<getProcAddress>::get(real);
  for (ArrayRef<Interception> list :
       {getLoadInterceptions(), getNVRTCInterceptions(), getLinkInterceptions(),
        getSession().measures ? getLaunchInterceptions()
                              : ArrayRef<Interception>()})
    for (const Interception &entry : list)
      if (entry.name == name)
        return entry.getThunk(real);
  return real;
}

extern "C" [[gnu::visibility("default")]] void *
ptxoptIntercept(const char *name, void *real) {
  return intercept(name, real);
}

/// A ptxas that the program starts becomes `ptxopt-exec`. That of nvcc does
/// not: its output would outlive the run, in the user's own files.
static void standInForAssembler(const Session &session, int argc, char **argv) {
  if (!StringRef(program_invocation_short_name).starts_with("ptxas") ||
      std::getenv("_HERE_"))
    return;
  std::unique_ptr<char, decltype(&std::free)> self(
      realpath("/proc/self/exe", nullptr), std::free);
  if (!self || !StringRef(self.get()).rsplit('/').second.starts_with("ptxas"))
    return;
  std::vector<const char *> arguments = {session.command.c_str(),
                                         "--internal-ptxas", self.get()};
  arguments.insert(arguments.end(), argv + 1, argv + argc + 1);
  execv(arguments[0], const_cast<char **>(arguments.data()));
}

[[gnu::constructor]] static void start(int argc, char **argv) {
  const Session *session = Session::get();
  if (!session)
    return;
  standInForAssembler(*session, argc, argv);
  // Audit.cpp is listening for this.
  std::ignore = dlsym(RTLD_DEFAULT, "ptxoptIntercept");
}
