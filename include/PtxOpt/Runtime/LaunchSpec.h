//===- LaunchSpec.h - A launch, as a JSON file describes it -----*- C++ -*-===//
//
// The format is described in `docs/simulator.md`.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_RUNTIME_LAUNCHSPEC_H
#define PTXOPT_RUNTIME_LAUNCHSPEC_H

#include "PtxOpt/Simulator/Float.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace ptxopt::runtime {

struct ElementType {
  enum class Kind : uint8_t { Signed, Unsigned, Float };

  llvm::StringLiteral name;
  Kind kind;
  unsigned size;
  /// For floats narrower than f64.
  std::optional<sim::FloatFormat> format;
};

/// A scalar or a buffer, with its contents.
struct Value {
  /// "arg0", or the name of a module's variable.
  std::string name;
  const ElementType *type = nullptr;
  bool isBuffer = false;
  bool isOutput = false;
  std::vector<uint8_t> bytes;

  size_t size() const { return bytes.size() / type->size; }
  /// The bits of an element.
  uint64_t operator[](size_t index) const;
};

struct LaunchShape {
  uint64_t getThreads() const {
    return uint64_t(block[0]) * block[1] * block[2];
  }
  /// The same threads, or a few more, in blocks of `threads`. Only the first
  /// dimension changes, so the others must divide `threads`.
  LaunchShape withBlockSize(unsigned threads) const;

  std::array<unsigned, 3> grid = {1, 1, 1};
  std::array<unsigned, 3> block = {1, 1, 1};
};

/// How far the results of two runs may differ.
struct Tolerance {
  /// For floats: a share of its magnitude plus the buffer's median magnitude.
  double relative = 0;
  /// The share of a buffer's elements that may differ by more.
  double outliers = 0;
};

struct LaunchSpec : LaunchShape {
  std::string kernel;
  Tolerance tolerance;
  unsigned dynamicSharedBytes = 0;
  std::vector<Value> arguments;
  std::vector<Value> globals;
};

/// Reads the launch under the key `launch`. An error names the field.
llvm::Expected<LaunchSpec> parseLaunchSpec(llvm::StringRef json,
                                           llvm::StringRef launch);
/// The same from a file; if `path` is empty, the `.json` beside `kernelPath`.
llvm::Expected<LaunchSpec> readLaunchSpec(llvm::StringRef path,
                                          llvm::StringRef kernelPath,
                                          llvm::StringRef launch);

/// Fails, saying where, if two buffers of one shape differ beyond `tolerance`.
llvm::Error compare(const Value &got, const Value &wanted, Tolerance tolerance);

} // namespace ptxopt::runtime

#endif // PTXOPT_RUNTIME_LAUNCHSPEC_H
