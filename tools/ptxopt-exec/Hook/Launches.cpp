//===- Launches.cpp - Watch launches, copies and allocations --------------===//
//
// Only a session that measures has these, so a plain run pays nothing at a
// launch.
//
//===----------------------------------------------------------------------===//

#include "Replay.h"
#include "Timer.h"

using namespace ptxopt;
using namespace ptxopt::exec;

/// While a stream is captured into a graph, nothing may wait for the GPU.
static std::atomic<int> numCaptures;

static Status initialize(Status (*real)(unsigned), unsigned flags) {
  Status status = real(flags);
  if (!status)
    startTimer();
  return status;
}

template <typename Context>
static Status endContext(Status (*real)(Context), Context context) {
  getDriver().call("cuCtxSynchronize");
  flushTimer();
  return real(context);
}

template <int Step, typename... Rest>
static Status countCapture(Status (*real)(Handle, Rest...), Handle stream,
                           Rest... rest) {
  Status status = real(stream, rest...);
  numCaptures += status && Step > 0 ? 0 : Step;
  return status;
}

//===----------------------------------------------------------------------===//
// Handles and launches
//===----------------------------------------------------------------------===//

static Status findByName(Status (*real)(Handle *, Handle, const char *),
                         Handle *kernel, Handle owner, const char *name) {
  Status status = real(kernel, owner, name);
  if (!status) {
    Origin origin = origins.find(owner).value_or(Origin{});
    origin.kernel = name;
    origins.set(*kernel, origin);
  }
  return status;
}

static Status derive(Status (*real)(Handle *, Handle), Handle *derived,
                     Handle from) {
  Status status = real(derived, from);
  if (std::optional<Origin> origin = origins.find(from); origin && !status)
    origins.set(*derived, *origin);
  return status;
}

static Status watch(const Launch &launch) {
  if (!getSession().plan.empty() && !numCaptures)
    replayIfPlanned(launch);
  Status status = launch.run(launch.function);
  if (status)
    getSession().log(
        "refused",
        json::Object{
            {"name",
             json::fixUTF8(
                 origins.find(launch.function).value_or(Origin{}).kernel)},
            {"block", json::Array(launch.block)},
            {"error", status}});
  return status;
}

template <typename... Rest>
static Status
launchKernel(Status (*real)(Handle, unsigned, unsigned, unsigned, unsigned,
                            unsigned, unsigned, unsigned, Rest...),
             Handle function, unsigned gridX, unsigned gridY, unsigned gridZ,
             unsigned blockX, unsigned blockY, unsigned blockZ,
             unsigned sharedBytes, Rest... rest) {
  return watch({function,
                {gridX, gridY, gridZ},
                {blockX, blockY, blockZ},
                sharedBytes,
                [&](Handle any) {
                  return real(any, gridX, gridY, gridZ, blockX, blockY, blockZ,
                              sharedBytes, rest...);
                }});
}

namespace {
/// The start of `CUlaunchConfig`.
struct Configuration {
  std::array<uint32_t, 3> grid, block;
  uint32_t sharedBytes;
};
} // namespace

static Status launchKernelEx(Status (*real)(const Configuration *, Handle,
                                            void **, void **),
                             const Configuration *shape, Handle function,
                             void **parameters, void **extra) {
  auto run = [&](Handle any) { return real(shape, any, parameters, extra); };
  return shape ? watch({function, shape->grid, shape->block, shape->sharedBytes,
                        run})
               : run(function);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static bool isOnHost(Address address) {
  constexpr int memoryTypeAttribute = 2, host = 1;
  int type = host;
  getDriver().call("cuPointerGetAttribute", &type, memoryTypeAttribute,
                   address);
  return type == host;
}

/// `Stream` is empty for a copy that the host waits for.
template <bool MayGoAnywhere, typename... Stream>
static Status copyBack(Status (*real)(char *, Address, size_t, Stream...),
                       char *to, Address from, size_t size, Stream... stream) {
  Status status = real(to, from, size, stream...);
  if (status || !size || numCaptures ||
      (MayGoAnywhere &&
       (!isOnHost(reinterpret_cast<Address>(to)) || isOnHost(from))))
    return status;
  if (sizeof...(Stream))
    getDriver().call("cuCtxSynchronize");
  getSession().log("copy", json::Object{{"hash", getHash({to, size})}});
  return status;
}

template <typename... Rest>
static Status allocate(Status (*real)(Address *, size_t, Rest...),
                       Address *address, size_t size, Rest... rest) {
  Status status = real(address, size, rest...);
  if (!status)
    allocations.set(*address, size);
  return status;
}

static Status allocateRows(Status (*real)(Address *, size_t *, size_t, size_t,
                                          unsigned),
                           Address *address, size_t *pitch, size_t width,
                           size_t height, unsigned elementBytes) {
  Status status = real(address, pitch, width, height, elementBytes);
  if (!status)
    allocations.set(*address, *pitch * height);
  return status;
}

template <typename... Rest>
static Status map(Status (*real)(Address, size_t, Rest...), Address address,
                  size_t size, Rest... rest) {
  Status status = real(address, size, rest...);
  if (!status)
    allocations.set(address, size);
  return status;
}

template <typename... Rest>
static Status release(Status (*real)(Address, Rest...), Address address,
                      Rest... rest) {
  allocations.erase(address);
  return real(address, rest...);
}

ArrayRef<Interception> exec::getLaunchInterceptions() {
  static constexpr Interception list[] = {
      {"cuInit", Thunks<initialize>::get},
      {"cuCtxDestroy", Thunks<endContext<Handle>>::get},
      {"cuDevicePrimaryCtxReset", Thunks<endContext<int>>::get},
      {"cuStreamBeginCapture", Thunks<countCapture<1, int>>::get},
      {"cuStreamBeginCaptureToGraph",
       Thunks<countCapture<1, Handle, Handle, Handle, size_t, int>>::get},
      {"cuStreamEndCapture", Thunks<countCapture<-1, Handle>>::get},
      {"cuModuleGetFunction", Thunks<findByName>::get},
      {"cuLibraryGetKernel", Thunks<findByName>::get},
      {"cuLibraryGetModule", Thunks<derive>::get},
      {"cuKernelGetFunction", Thunks<derive>::get},
      {"cuLaunchKernel", Thunks<launchKernel<Handle, void **, void **>>::get},
      {"cuLaunchCooperativeKernel", Thunks<launchKernel<Handle, void **>>::get},
      {"cuLaunchKernelEx", Thunks<launchKernelEx>::get},
      {"cuMemcpyDtoH", Thunks<copyBack<false>>::get},
      {"cuMemcpyDtoHAsync", Thunks<copyBack<false, Handle>>::get},
      {"cuMemcpy", Thunks<copyBack<true>>::get},
      {"cuMemcpyAsync", Thunks<copyBack<true, Handle>>::get},
      {"cuMemAlloc", Thunks<allocate<>>::get},
      {"cuMemAllocHost", Thunks<allocate<>>::get},
      {"cuMemHostAlloc", Thunks<allocate<unsigned>>::get},
      {"cuMemAllocManaged", Thunks<allocate<unsigned>>::get},
      {"cuMemAllocAsync", Thunks<allocate<Handle>>::get},
      {"cuMemAllocFromPoolAsync", Thunks<allocate<Handle, Handle>>::get},
      {"cuMemAllocPitch", Thunks<allocateRows>::get},
      {"cuMemMap", Thunks<map<size_t, uint64_t, uint64_t>>::get},
      {"cuMemHostRegister", Thunks<map<unsigned>>::get},
      {"cuMemFree", Thunks<release<>>::get},
      {"cuMemFreeHost", Thunks<release<>>::get},
      {"cuMemHostUnregister", Thunks<release<>>::get},
      {"cuMemFreeAsync", Thunks<release<Handle>>::get},
      {"cuMemUnmap", Thunks<release<size_t>>::get}};
  return list;
}
