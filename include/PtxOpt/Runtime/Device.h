//===- Device.h - Launches kernels through a driver library -----*- C++ -*-===//

#ifndef PTXOPT_RUNTIME_DEVICE_H
#define PTXOPT_RUNTIME_DEVICE_H

#include "PtxOpt/Runtime/DriverAPI.h"
#include "PtxOpt/Runtime/LaunchSpec.h"

#include "llvm/Support/DynamicLibrary.h"

namespace ptxopt::runtime {

/// NVIDIA's driver.
inline constexpr llvm::StringLiteral gpuLibrary = "libcuda.so.1";

/// The first device of a CUDA Driver API library: a GPU, or the simulator.
class Device {
public:
  static llvm::Expected<Device> open(const std::string &libraryPath);

  llvm::StringRef getName() const { return name; }

  /// Runs the launch, and replaces the contents of its outputs.
  llvm::Error run(llvm::StringRef cubin, LaunchSpec &spec);

private:
  friend class Workload;

  llvm::sys::DynamicLibrary library;
  CUdevice handle = 0;
  std::string name;
};

/// A launch's buffers on a device, on which any build of its kernel can run.
class Workload {
public:
  struct Kernel {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    LaunchShape shape;
  };

  Workload(const Device &device, const LaunchSpec &spec)
      : device(device), spec(spec) {}
  Workload(const Workload &) = delete;
  ~Workload();

  /// Allocates and fills the buffers.
  llvm::Error upload();
  /// From now on, each launch starts from fresh data, and can be timed. This
  /// doubles the memory that the buffers take.
  llvm::Error prepareToRepeat();

  llvm::Expected<Kernel> load(llvm::StringRef cubin, const LaunchShape &shape);
  /// Copies the output buffers into `arguments`, which are shaped like the
  /// launch's.
  llvm::Error run(const Kernel &kernel, llvm::MutableArrayRef<Value> arguments);
  /// The microseconds of one launch from a flushed L2 cache.
  llvm::Expected<double> time(const Kernel &kernel);

private:
  class Calls;
  friend class Device;

  CUdeviceptr allocate(Calls &calls, size_t size, const llvm::Twine &purpose);
  void checkArguments(Calls &calls, CUfunction function);
  /// Fills the module's variables, and restores the buffers if it can.
  void refresh(Calls &calls, CUmodule module);
  void launch(Calls &calls, const Kernel &kernel);

  const Device &device;
  const LaunchSpec &spec;
  /// By argument; 0 for a scalar.
  std::vector<CUdeviceptr> buffers, originals;
  CUdeviceptr flushBuffer = 0;
  size_t flushBytes = 0;
  CUevent begin = nullptr, end = nullptr;
  std::vector<CUdeviceptr> allocations;
  std::vector<CUmodule> modules;
};

} // namespace ptxopt::runtime

#endif // PTXOPT_RUNTIME_DEVICE_H
