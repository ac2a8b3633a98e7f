//===- Device.h - Launches kernels through a driver library -----*- C++ -*-===//

#ifndef PTXOPT_RUNTIME_DEVICE_H
#define PTXOPT_RUNTIME_DEVICE_H

#include "PtxOpt/Runtime/LaunchSpec.h"

#include "llvm/Support/DynamicLibrary.h"

namespace ptxopt::runtime {

/// The first device of a CUDA Driver API library: a GPU, or the simulator.
class Device {
public:
  static llvm::Expected<Device> open(const std::string &libraryPath);

  llvm::StringRef getName() const { return name; }

  /// Runs the launch, and replaces the contents of its outputs.
  llvm::Error run(llvm::StringRef cubin, LaunchSpec &spec);

private:
  llvm::sys::DynamicLibrary library;
  std::string name;
};

} // namespace ptxopt::runtime

#endif // PTXOPT_RUNTIME_DEVICE_H
