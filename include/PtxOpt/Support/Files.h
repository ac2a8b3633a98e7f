//===- Files.h - Writing files whole, or not at all -------------*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_FILES_H
#define PTXOPT_SUPPORT_FILES_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

namespace ptxopt {

/// Gives the error of a stream, which would otherwise end the process.
inline std::error_code flushAndCheck(llvm::raw_fd_ostream &os) {
  os.flush();
  std::error_code error = os.error();
  os.clear_error();
  return error;
}

/// An older file stays as it is until the new one is whole, and a link to it
/// stays a link. `-` is the standard output.
inline llvm::Error writeFile(llvm::StringRef path, llvm::StringRef bytes) {
  namespace fs = llvm::sys::fs;
  constexpr unsigned maxLinks = 40;
  std::error_code error;
  fs::file_status older;
  bool exists = !fs::status(path, older);
  bool isReplaceable = path != "-" && (!exists || fs::is_regular_file(older));
  std::filesystem::path target = path.str();
  for (unsigned links = 0; isReplaceable && links < maxLinks &&
                           fs::is_symlink_file(target.string());
       ++links)
    target =
        target.parent_path() / std::filesystem::read_symlink(target, error);

  int descriptor = -1;
  llvm::SmallString<128> draft;
  // Not `createUniqueFile`, which would replace the folder's percent signs too.
  while (isReplaceable) {
    fs::createUniquePath(".ptxopt-%%%%%%%%", draft, /*MakeAbsolute=*/false);
    draft = (target.parent_path() / draft.c_str()).string();
    error = fs::openFileForWrite(draft, descriptor, fs::CD_CreateNew);
    if (error != std::errc::file_exists)
      break;
  }
  if (descriptor < 0) {
    // A pipe, a device, or a file in a folder that is not ours to change.
    if (isReplaceable && error != std::errc::permission_denied)
      return llvm::errorCodeToError(error);
    llvm::raw_fd_ostream os(path, error);
    if (!error)
      error = flushAndCheck(static_cast<llvm::raw_fd_ostream &>(os << bytes));
    return llvm::errorCodeToError(error);
  }

  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  os << bytes;
  os.close();
  error = flushAndCheck(os);
  if (!error && exists)
    error = fs::setPermissions(draft, older.permissions());
  if (!error)
    error = fs::rename(draft, target.string());
  if (error)
    (void)fs::remove(draft);
  return llvm::errorCodeToError(error);
}

/// A folder that only its owner can read, and that goes with this object.
class TemporaryFolder {
public:
  static llvm::Expected<TemporaryFolder> create() {
    llvm::SmallString<128> model;
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, model);
    std::string path = (model + "/ptxopt-XXXXXX").str();
    if (!mkdtemp(path.data()))
      return llvm::createFileError(model, llvm::errnoAsErrorCode());
    return TemporaryFolder(std::move(path));
  }
  TemporaryFolder(TemporaryFolder &&other)
      : path(std::exchange(other.path, {})) {}
  ~TemporaryFolder() {
    if (!path.empty())
      (void)llvm::sys::fs::remove_directories(path);
  }

  const std::string &getPath() const { return path; }
  std::string operator/(const llvm::Twine &name) const {
    return (path + "/" + name).str();
  }

private:
  explicit TemporaryFolder(std::string path) : path(std::move(path)) {}
  std::string path;
};

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_FILES_H
