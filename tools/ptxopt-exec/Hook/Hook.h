//===- Hook.h - Stand between a program and NVIDIA's libraries --*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_HOOK_HOOK_H
#define TOOLS_PTXOPT_EXEC_HOOK_HOOK_H

#include "../Common/Cache.h"

#include <atomic>
#include <map>
#include <mutex>

namespace ptxopt::exec {

/// Of the driver, NVRTC and nvJitLink alike: 0 is success.
using Status = int;
/// A module, a library, a function, a kernel, a stream or a program.
using Handle = void *;
using Address = uint64_t;

inline const Session &getSession() { return *Session::get(); }

/// Makes plain functions of `Wrapper`, which takes the real one first. A name
/// may stand for several, such as those of two versions of a library.
template <auto Wrapper>
struct Thunks;
template <typename... Arguments,
          Status (*Wrapper)(Status (*)(Arguments...), Arguments...)>
struct Thunks<Wrapper> {
  static void *get(void *real) {
    constexpr std::array thunks = {call<0>, call<1>, call<2>, call<3>};
    for (unsigned slot = 0; slot < thunks.size(); ++slot) {
      void *thunk = reinterpret_cast<void *>(thunks[slot]), *taken = nullptr;
      if (real == thunk || reals[slot].compare_exchange_strong(taken, real) ||
          taken == real)
        return thunk;
    }
    return real;
  }

private:
  template <unsigned Slot>
  static Status call(Arguments... arguments) {
    return Wrapper(
        reinterpret_cast<Status (*)(Arguments...)>(reals[Slot].load()),
        arguments...);
  }
  static inline std::array<std::atomic<void *>, 4> reals;
};

struct Interception {
  /// Without its version and its kind of default stream.
  llvm::StringLiteral name;
  void *(*getThunk)(void *real);
};
ArrayRef<Interception> getLoadInterceptions(), getNVRTCInterceptions(),
    getLinkInterceptions();
/// Only for a session that measures.
ArrayRef<Interception> getLaunchInterceptions();

/// Calls functions of a library past the hook.
class Library {
public:
  explicit Library(void *handle = nullptr) : handle(handle) {}
  /// The one that holds `function`.
  static Library around(const void *function);
  template <typename... Arguments>
  static Library around(Status (*function)(Arguments...)) {
    return around(reinterpret_cast<const void *>(function));
  }

  bool has(const char *name) const { return find(name); }
  /// Each argument must have the type that the function takes.
  template <typename... Arguments>
  Status call(const char *name, Arguments... arguments) const {
    auto *function = reinterpret_cast<Status (*)(Arguments...)>(find(name));
    return function ? function(arguments...) : -1;
  }

private:
  void *find(const char *name) const;
  void *handle;
};

/// Known once the program has asked for one of its functions.
Library getDriver();

/// What is known of each handle, for any thread. Never destroyed, since hooks
/// run while the program exits.
template <typename Value, typename Key = Handle>
class Table {
public:
  template <typename Use>
  auto with(Use use) {
    std::lock_guard guard(state->lock);
    return use(state->values);
  }
  void set(Key key, Value value) {
    with([&](auto &values) { values[key] = std::move(value); });
  }
  void erase(Key key) {
    with([&](auto &values) { values.erase(key); });
  }
  std::optional<Value> find(Key key) {
    return with([&](auto &values) {
      auto found = values.find(key);
      return found == values.end() ? std::nullopt
                                   : std::optional(found->second);
    });
  }

private:
  struct State {
    std::mutex lock;
    std::map<Key, Value> values;
  };
  State *state = new State;
};

/// Where a module, a library or one of their kernels comes from.
struct Origin {
  /// In the cache; empty for a module with no PTX.
  std::string key;
  Handle owner;
  bool isLibrary;
  std::string kernel;
};
/// Filled in only by a session that measures.
extern Table<Origin> origins;

/// ptxas's options for those of NVRTC or of nvJitLink. An error says why the
/// code should stay NVIDIA's.
Expected<std::vector<std::string>>
translateOptions(ArrayRef<std::string> options);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_HOOK_HOOK_H
