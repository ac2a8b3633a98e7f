//===- Device.cpp - Launches kernels through a driver library -------------===//

#include "PtxOpt/Runtime/Device.h"

#include "PtxOpt/Runtime/DriverAPI.h"

#include "llvm/ADT/STLExtras.h"

using namespace ptxopt::runtime;

namespace {

/// A sequence of driver calls. Those after the first failure do nothing.
class Calls {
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

} // namespace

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

  Calls calls(device.library);
  CUdevice handle = 0;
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

/// The driver reads as many bytes as the kernel declares, whatever it is given.
static void checkArguments(Calls &calls, CUfunction kernel,
                           llvm::ArrayRef<Value> arguments) {
  auto *getParameter = FIND(calls, cuFuncGetParamInfo); // Since CUDA 12.4.
  if (!getParameter || calls.hasFailed())
    return;
  size_t count = 0, offset = 0, size = 0;
  for (; getParameter(kernel, count, &offset, &size) == CUDA_SUCCESS; ++count) {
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

static void fillGlobal(Calls &calls, CUmodule module, const Value &global) {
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

llvm::Error Device::run(llvm::StringRef cubin, LaunchSpec &spec) {
  Calls calls(library);
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CALL(calls, cuModuleLoadData, "load the cubin", &module, cubin.data());
  CALL(calls, cuModuleGetFunction, "find the kernel '" + spec.kernel + "'",
       &kernel, module, spec.kernel.c_str());
  checkArguments(calls, kernel, spec.arguments);
  constexpr unsigned defaultSharedLimit = 48 << 10;
  if (spec.dynamicSharedBytes > defaultSharedLimit)
    CALL(calls, cuFuncSetAttribute, "give the kernel its shared memory", kernel,
         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
         spec.dynamicSharedBytes);
  for (const Value &global : spec.globals)
    fillGlobal(calls, module, global);

  std::vector<CUdeviceptr> addresses(spec.arguments.size());
  std::vector<void *> parameters;
  for (auto [argument, address] : llvm::zip(spec.arguments, addresses)) {
    std::vector<uint8_t> &bytes = argument.bytes;
    if (!argument.isBuffer) {
      parameters.push_back(bytes.data());
      continue;
    }
    CALL(calls, cuMemAlloc_v2, "allocate " + argument.name, &address,
         bytes.size());
    CALL(calls, cuMemcpyHtoD_v2, "fill " + argument.name, address, bytes.data(),
         bytes.size());
    parameters.push_back(&address);
  }

  CALL(calls, cuLaunchKernel, "launch the kernel", kernel, spec.grid[0],
       spec.grid[1], spec.grid[2], spec.block[0], spec.block[1], spec.block[2],
       spec.dynamicSharedBytes, nullptr, parameters.data(), nullptr);
  CALL(calls, cuCtxSynchronize, "finish the kernel");
  for (auto [argument, address] : llvm::zip(spec.arguments, addresses))
    if (argument.isOutput)
      CALL(calls, cuMemcpyDtoH_v2, "read " + argument.name,
           argument.bytes.data(), address, argument.bytes.size());

  Calls cleanup(library);
  for (CUdeviceptr address : addresses)
    if (address)
      CALL(cleanup, cuMemFree_v2, "free a buffer", address);
  if (module)
    CALL(cleanup, cuModuleUnload, "unload the cubin", module);
  return (calls.hasFailed() ? calls : cleanup).getError();
}
