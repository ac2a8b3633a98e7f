//===- ptxopt-test-threads.cpp - The C API from many threads --------------===//
//
// ptxopt-test-threads COUNT FILE.ptx... compiles COUNT variants of the files on
// one thread and then on eight. It fails if a result differs or the heap grows.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt-c/PtxOpt.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <malloc.h>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {
struct Module {
  std::string text, level, blockSize;
  std::string expected;
};
} // namespace

/// The cubin and the log.
static std::string compile(const Module &module, bool leaks) {
  const char *options[] = {"-v", module.level.c_str(),
                           module.blockSize.c_str()};
  const PtxOptResult *result = ptxoptCompile(
      module.text.data(), module.text.size(), options, std::size(options));
  std::string outcome(static_cast<const char *>(result->cubin),
                      result->cubinSize);
  outcome += result->log;
  if (!leaks)
    ptxoptFreeResult(result);
  return outcome;
}

template <typename Work>
static void runOnThreads(unsigned numThreads, size_t count, Work work) {
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  for (unsigned i = 0; i < numThreads; ++i)
    threads.emplace_back([&] {
      for (size_t index; (index = next++) < count;)
        work(index);
    });
}

/// Exact once the threads that allocated have ended, and freed their caches.
static long getHeapBytes() {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  mallopt(M_ARENA_MAX, 1);
  std::vector<Module> modules(std::atoi(argv[1]));
  for (size_t i = 0; i < modules.size(); ++i) {
    std::ostringstream text;
    text << std::ifstream(argv[2 + i % (argc - 2)]).rdbuf();
    modules[i] = {text.str(), "-O" + std::to_string(i / 3 % 4),
                  "--block-size=" + std::to_string(i % 1024 + 1)};
    // Failures must be as repeatable and as tidy.
    if (i % 11 == 10)
      modules[i].text.resize(modules[i].text.size() * 3 / 4);
  }

  // This also makes what is made once, in the library and for each thread.
  constexpr unsigned numThreads = 8;
  size_t numCubins = 0;
  runOnThreads(1, modules.size(), [&](size_t i) {
    modules[i].expected = compile(modules[i], /*leaks=*/false);
    numCubins += modules[i].expected.starts_with("\177ELF");
  });
  runOnThreads(numThreads, 0, [](size_t) {});

  bool leaks = std::getenv("PLANT_LEAK");
  std::atomic<size_t> numDifferent = 0;
  long before = getHeapBytes();
  runOnThreads(numThreads, modules.size(), [&](size_t i) {
    numDifferent += compile(modules[i], leaks) != modules[i].expected;
  });
  long growth = getHeapBytes() - before;
  std::printf(
      "%zu modules, %zu cubins, %zu differ, the heap grew by %ld bytes\n",
      modules.size(), numCubins, numDifferent.load(), growth);
  // The smallest leak of each compilation would take twice the first. The
  // second covers what the C library keeps for a thread, which varies from run
  // to run.
  long allowance = std::max<long>(16 * modules.size(), 1024L * numThreads);
  return numDifferent || growth >= allowance;
}
