//===- Timer.cpp - The time that each kernel takes on the GPU -------------===//
//
// CUPTI reads the GPU's own clock, and also sees the kernels of graphs.
//
//===----------------------------------------------------------------------===//

#include "Timer.h"

#include "PtxOpt/Runtime/Activity.h"

#include <csignal>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>

using namespace ptxopt;
using namespace ptxopt::exec;
using runtime::KernelActivity;

static Library cupti;
static pid_t timedProcess;
static std::mutex bufferLock;
static std::vector<uint64_t> *diverted;

/// The program's own copy, or one beside its CUDA runtime, suits it best.
static Library findCUPTI() {
  constexpr const char *function = "cuptiActivityEnable";
  if (getDriver().has(function))
    return getDriver();
  std::vector<std::string> folders = {""};
  for (const char *name :
       {"libcudart.so.13", "libnvrtc.so.13", "libcudart.so.12"})
    if (char folder[PATH_MAX];
        void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD))
      if (!dlinfo(library, RTLD_DI_ORIGIN, folder))
        folders.insert(folders.end(),
                       {folder + std::string("/"),
                        folder + std::string("/../../cuda_cupti/lib/")});
  const char *home = std::getenv("CUDA_HOME");
  for (const char *inside : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
    folders.push_back(std::string(home ? home : "/usr/local/cuda") + inside);
  for (const std::string &folder : folders)
    for (const char *name : {"libcupti.so.13", "libcupti.so.12"})
      if (Library library(dlopen((folder + name).c_str(), RTLD_LAZY));
          library.has(function))
        return library;
  return Library();
}

static void requestBuffer(uint8_t **buffer, size_t *size, size_t *maxRecords) {
  *size = 1 << 17;
  *buffer = static_cast<uint8_t *>(std::malloc(*size));
  *maxRecords = 0;
}

static void completeBuffer(void *, uint32_t, uint8_t *buffer, size_t,
                           size_t usedSize) {
  std::lock_guard guard(bufferLock);
  // Launches of one kernel, in one shape, make one event.
  using Shape =
      std::tuple<std::string, std::array<uint32_t, 3>, std::array<uint32_t, 3>,
                 uint32_t, unsigned, unsigned>;
  std::map<Shape, std::vector<uint64_t>> groups;
  KernelActivity *record = nullptr;
  while (!cupti.call("cuptiActivityGetNextRecord", buffer, usedSize, &record))
    if (record->kind == KernelActivity::kindOfSerialKernel &&
        record->end > record->start)
      (diverted ? *diverted
                : groups[{record->name, record->grid, record->block,
                          record->dynamicSharedBytes, record->registers,
                          record->localBytes}])
          .push_back(record->end - record->start);
  std::free(buffer);
  for (const auto &[shape, times] : groups) {
    const auto &[name, grid, block, shared, registers, local] = shape;
    getSession().log("kernel", json::Object{{"name", json::fixUTF8(name)},
                                            {"grid", json::Array(grid)},
                                            {"block", json::Array(block)},
                                            {"shared", shared},
                                            {"registers", registers},
                                            {"local_bytes", local},
                                            {"times", times}});
  }
}

static void flush(bool isForced, bool isLast = false) {
  static std::mutex lock;
  static bool hasEnded = false;
  // A forked child has none of CUPTI's threads.
  if (timedProcess != getpid())
    return;
  std::lock_guard guard(lock);
  if (!hasEnded)
    cupti.call("cuptiActivityFlushAll", uint32_t(isForced));
  hasEnded |= isLast;
}

/// CUPTI hands over only full buffers by itself, and a program that is stopped
/// at its time limit would take the rest with it.
static void flushRegularly() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (true) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    flush(/*isForced=*/false);
  }
}

void exec::startTimer() {
  static std::once_flag once;
  std::call_once(once, [] {
    cupti = findCUPTI();
    Status status = cupti.call("cuptiActivityRegisterCallbacks",
                               runtime::RequestBuffer(requestBuffer),
                               runtime::CompleteBuffer(completeBuffer));
    if (status || (status = cupti.call("cuptiActivityEnable",
                                       KernelActivity::kindOfSerialKernel)))
      return getSession().warn(
          status < 0 ? "kernels cannot be timed without libcupti; set "
                       "CUDA_HOME or LD_LIBRARY_PATH"
                     : "CUPTI refuses to time kernels, with error " +
                           std::to_string(status));
    timedProcess = getpid();
    std::atexit([] { flush(/*isForced=*/true, /*isLast=*/true); });
    std::thread(flushRegularly).detach();
  });
}

void exec::flushTimer() { flush(/*isForced=*/true); }

std::vector<uint64_t> exec::timeKernels(llvm::function_ref<void()> run) {
  std::vector<uint64_t> times;
  auto divert = [](std::vector<uint64_t> *to) {
    flushTimer();
    std::lock_guard guard(bufferLock);
    diverted = to;
  };
  divert(&times);
  run();
  divert(nullptr);
  return times;
}
