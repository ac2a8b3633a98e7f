//===- TuningFile.h - Settings for kernels, kept in a file ------*- C++ -*-===//
//
// The format is described in `docs/tuning.md`.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_TUNING_TUNINGFILE_H
#define PTXOPT_TUNING_TUNINGFILE_H

#include "PtxOpt/Support/Setting.h"
#include "llvm/Support/Error.h"

#include <map>
#include <string>

namespace ptxopt::tuning {

/// Values for some of `setting::all`.
class Settings {
public:
  std::optional<int32_t> get(const Setting &setting) const {
    return values[getIndex(setting)];
  }
  /// A copy in which `setting` has `value`, or is left to the compiler.
  Settings with(const Setting &setting, std::optional<int32_t> value) const;
  /// Visits those that have a value.
  void forEach(llvm::function_ref<void(const Setting &, int32_t)> visit) const;

  auto operator<=>(const Settings &) const = default;

private:
  static size_t getIndex(const Setting &setting);

  std::array<std::optional<int32_t>, std::size(setting::all)> values;
};

struct Entry {
  /// Of the kernel that the settings were chosen for.
  std::string fingerprint;
  Settings settings;
  /// For people only.
  std::string note;
  /// For `ptxopt-exec`: the kernel's module is faster with NVIDIA's code.
  bool keepsNVIDIAs = false;
  /// Other kernels have this name, so another fingerprint is no sign of change.
  bool sharesName = false;
};

struct TuningFile {
  /// An error names the file and the field.
  static llvm::Expected<TuningFile> read(llvm::StringRef path);
  /// An older file stays as it is until the new one is whole.
  llvm::Error write(llvm::StringRef path) const;

  /// By mangled name.
  std::multimap<std::string, Entry, std::less<>> kernels;
};

} // namespace ptxopt::tuning

#endif // PTXOPT_TUNING_TUNINGFILE_H
