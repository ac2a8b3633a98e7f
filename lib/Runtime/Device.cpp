//===- Device.cpp - Launches kernels through a driver library -------------===//

#include "PtxOpt/Runtime/Device.h"

#include "llvm/ADT/STLExtras.h"

using namespace ptxopt::runtime;

/// A sequence of driver calls. Those after the first failure do nothing.
class Workload::Calls {
public:
  explicit Calls(llvm::sys::DynamicLibrary library) : library(library) {}

  template <typename Function>
  Function *find(const char *name) {
    return reinterpret_cast<Function *>(library.getAddressOfSymbol(name));
  }

  template <typename Function, typename... Arguments>
  void call(const char *name, const llvm::Twine &purpose,
            Arguments... arguments) {
    if (hasFailed())
      return;
    auto *function = find<Function>(name);
    if (!function)
      return fail(llvm::Twine("the driver library has no ") + name);
    CUresult result = function(arguments...);
    if (result == CUDA_SUCCESS)
      return;
    const char *reason = nullptr;
    if (auto *getName = find<decltype(cuGetErrorName)>("cuGetErrorName"))
      getName(result, &reason);
    fail("cannot " + purpose + ": " + (reason ? reason : "unknown error"));
  }

  void fail(const llvm::Twine &reason) {
    if (!hasFailed())
      failure = reason.str();
  }
  bool hasFailed() const { return !failure.empty(); }
  llvm::Error getError() const {
    return hasFailed() ? llvm::createStringError(failure)
                       : llvm::Error::success();
  }

private:
  llvm::sys::DynamicLibrary library;
  std::string failure;
};

#define FIND(calls, function) (calls).find<decltype(function)>(#function)
#define CALL(calls, function, ...)                                             \
  (calls).call<decltype(function)>(#function, __VA_ARGS__)

llvm::Expected<Device> Device::open(const std::string &libraryPath) {
  Device device;
  std::string reason;
  device.library = llvm::sys::DynamicLibrary::getPermanentLibrary(
      libraryPath.c_str(), &reason);
  if (!device.library.isValid())
    return llvm::createStringError(reason);

  Workload::Calls calls(device.library);
  CUdevice &handle = device.handle;
  CUcontext context = nullptr;
  std::array<char, 256> name = {};
  CALL(calls, cuInit, "start the driver", 0);
  CALL(calls, cuDeviceGet, "find a device", &handle, 0);
  CALL(calls, cuDeviceGetName, "name the device", name.data(), name.size(),
       handle);
  CALL(calls, cuDevicePrimaryCtxRetain, "open the device", &context, handle);
  CALL(calls, cuCtxSetCurrent, "open the device", context);
  if (calls.hasFailed())
    return calls.getError();
  device.name = name.data();
  return device;
}

llvm::Error Device::run(llvm::StringRef cubin, LaunchSpec &spec) {
  Workload workload(*this, spec);
  llvm::Expected<Workload::Kernel> kernel = workload.load(cubin, spec);
  if (!kernel)
    return kernel.takeError();
  if (llvm::Error error = workload.upload())
    return error;
  return workload.run(*kernel, spec.arguments);
}

Workload::~Workload() {
  Calls calls(device.library);
  for (CUdeviceptr address : allocations)
    CALL(calls, cuMemFree_v2, "free a buffer", address);
  for (CUmodule module : modules)
    CALL(calls, cuModuleUnload, "unload a cubin", module);
  for (CUevent event : {begin, end})
    if (event)
      CALL(calls, cuEventDestroy_v2, "destroy an event", event);
}

CUdeviceptr Workload::allocate(Calls &calls, size_t size,
                               const llvm::Twine &purpose) {
  CUdeviceptr address = 0;
  CALL(calls, cuMemAlloc_v2, "allocate " + purpose, &address, size);
  if (address)
    allocations.push_back(address);
  return address;
}

llvm::Error Workload::upload() {
  Calls calls(device.library);
  buffers.resize(spec.arguments.size());
  for (auto [argument, buffer] : llvm::zip(spec.arguments, buffers)) {
    if (!argument.isBuffer)
      continue;
    buffer = allocate(calls, argument.bytes.size(), argument.name);
    CALL(calls, cuMemcpyHtoD_v2, "fill " + argument.name, buffer,
         argument.bytes.data(), argument.bytes.size());
  }
  return calls.getError();
}

llvm::Error Workload::prepareToRepeat() {
  Calls calls(device.library);
  for (CUevent *event : {&begin, &end})
    CALL(calls, cuEventCreate, "make an event", event, 0);
  // The cache does not evict in order, so it takes several times its size.
  constexpr size_t flushFactor = 5;
  int cacheBytes = 0;
  CALL(calls, cuDeviceGetAttribute, "find the size of the cache", &cacheBytes,
       CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device.handle);
  flushBytes = flushFactor * cacheBytes;
  flushBuffer = allocate(calls, flushBytes, "memory to flush the cache");

  originals.resize(buffers.size());
  for (auto [argument, buffer, original] :
       llvm::zip(spec.arguments, buffers, originals)) {
    if (!argument.isBuffer)
      continue;
    original =
        allocate(calls, argument.bytes.size(), "a copy of " + argument.name);
    CALL(calls, cuMemcpyDtoDAsync_v2, "copy " + argument.name, original, buffer,
         argument.bytes.size(), nullptr);
  }
  return calls.getError();
}

/// The driver reads as many bytes as the kernel declares, whatever it is given.
void Workload::checkArguments(Calls &calls, CUfunction function) {
  llvm::ArrayRef<Value> arguments = spec.arguments;
  auto *getParameter = FIND(calls, cuFuncGetParamInfo); // Since CUDA 12.4.
  if (!getParameter || calls.hasFailed())
    return;
  size_t count = 0, offset = 0, size = 0;
  for (; getParameter(function, count, &offset, &size) == CUDA_SUCCESS;
       ++count) {
    if (count >= arguments.size())
      continue;
    const Value &argument = arguments[count];
    size_t given =
        argument.isBuffer ? sizeof(CUdeviceptr) : argument.type->size;
    if (given != size)
      calls.fail("args[" + llvm::Twine(count) + "] has " + llvm::Twine(given) +
                 " bytes, but the kernel's parameter has " + llvm::Twine(size));
  }
  if (count != arguments.size())
    calls.fail("args has " + llvm::Twine(arguments.size()) +
               " entries, but the kernel takes " + llvm::Twine(count));
}

llvm::Expected<Workload::Kernel> Workload::load(llvm::StringRef cubin,
                                                const LaunchShape &shape) {
  Calls calls(device.library);
  Kernel kernel = {.shape = shape};
  CALL(calls, cuModuleLoadData, "load the cubin", &kernel.module, cubin.data());
  if (kernel.module)
    modules.push_back(kernel.module);
  CALL(calls, cuModuleGetFunction, "find the kernel '" + spec.kernel + "'",
       &kernel.function, kernel.module, spec.kernel.c_str());
  checkArguments(calls, kernel.function);
  // The default limit counts static shared memory too, whose size is not known.
  if (spec.dynamicSharedBytes)
    CALL(calls, cuFuncSetAttribute, "give the kernel its shared memory",
         kernel.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
         spec.dynamicSharedBytes);
  if (calls.hasFailed())
    return calls.getError();
  return kernel;
}

void Workload::refresh(Calls &calls, CUmodule module) {
  for (const Value &global : spec.globals) {
    CUdeviceptr address = 0;
    size_t size = 0;
    CALL(calls, cuModuleGetGlobal_v2, "find globals." + global.name, &address,
         &size, module, global.name.c_str());
    if (global.bytes.size() > size)
      calls.fail("globals." + global.name + " is larger than the variable's " +
                 llvm::Twine(size) + " bytes");
    CALL(calls, cuMemcpyHtoD_v2, "fill globals." + global.name, address,
         global.bytes.data(), global.bytes.size());
  }
  for (auto [argument, buffer, original] :
       llvm::zip(spec.arguments, buffers, originals))
    if (original)
      CALL(calls, cuMemcpyDtoDAsync_v2, "restore " + argument.name, buffer,
           original, argument.bytes.size(), nullptr);
}

void Workload::launch(Calls &calls, const Kernel &kernel) {
  std::vector<void *> parameters;
  for (auto [argument, buffer] : llvm::zip(spec.arguments, buffers))
    parameters.push_back(argument.isBuffer
                             ? static_cast<void *>(&buffer)
                             : const_cast<uint8_t *>(argument.bytes.data()));
  auto [grid, block] = kernel.shape;
  CALL(calls, cuLaunchKernel, "launch the kernel", kernel.function, grid[0],
       grid[1], grid[2], block[0], block[1], block[2], spec.dynamicSharedBytes,
       nullptr, parameters.data(), nullptr);
}

llvm::Error Workload::run(const Kernel &kernel,
                          llvm::MutableArrayRef<Value> arguments) {
  Calls calls(device.library);
  refresh(calls, kernel.module);
  launch(calls, kernel);
  CALL(calls, cuCtxSynchronize, "finish the kernel");
  for (auto [argument, buffer] : llvm::zip(arguments, buffers))
    if (argument.isOutput)
      CALL(calls, cuMemcpyDtoH_v2, "read " + argument.name,
           argument.bytes.data(), buffer, argument.bytes.size());
  return calls.getError();
}

llvm::Expected<double> Workload::time(const Kernel &kernel) {
  Calls calls(device.library);
  refresh(calls, kernel.module);
  CALL(calls, cuMemsetD8Async, "flush the cache", flushBuffer, 0, flushBytes,
       nullptr);
  CALL(calls, cuEventRecord, "start the clock", begin, nullptr);
  launch(calls, kernel);
  CALL(calls, cuEventRecord, "stop the clock", end, nullptr);
  CALL(calls, cuCtxSynchronize, "finish the kernel");
  float milliseconds = 0;
  CALL(calls, cuEventElapsedTime, "read the clock", &milliseconds, begin, end);
  if (calls.hasFailed())
    return calls.getError();
  return 1000.0 * milliseconds;
}
