//===- ptxopt-test-allocator.cpp - Tries ptxopt-as's malloc ---------------===//

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <mutex>
#include <random>
#include <sys/resource.h>
#include <thread>
#include <utility>
#include <vector>

static void require(bool holds, const char *what) {
  if (holds)
    return;
  std::fprintf(stderr, "error: %s\n", what);
  std::_Exit(1);
}

namespace {
/// All its usable bytes hold its mark, so blocks that overlap are found.
struct Block {
  uint8_t *start = nullptr;
  size_t size = 0;
  uint8_t mark = 0;

  bool holds(uint8_t byte, size_t count) const {
    return size_t(std::count(start, start + count, byte)) == count;
  }
};

/// Every thread frees and resizes what the others have allocated.
struct Pool {
  Block exchange(size_t index, Block block) {
    std::lock_guard lock(mutex);
    return std::exchange(blocks[index % std::size(blocks)], block);
  }

  std::mutex mutex;
  Block blocks[4096];
};
} // namespace

/// Replaces `block` in one of the ways that the C library has.
static void renew(Block &block, std::mt19937 &random) {
  constexpr unsigned largeBits = 21, smallBits = 12;
  size_t size =
      random() % (2u << random() % (random() % 64 ? smallBits : largeBits));
  size_t alignment = alignof(std::max_align_t);
  unsigned way = random() % 4;
  void *start = nullptr;
  if (way != 0)
    std::free(block.start);
  if (way == 0)
    start = std::realloc(block.start, size + 1);
  else if (way == 1)
    start = std::calloc(size, 1);
  else if (way == 2)
    start = std::malloc(size);
  else
    require(!posix_memalign(&start, alignment = 8 << random() % 12, size),
            "posix_memalign failed");

  require(start && uintptr_t(start) % alignment == 0, "a block is misaligned");
  block.start = static_cast<uint8_t *>(start);
  require(way != 0 || block.holds(block.mark, std::min(size, block.size)),
          "realloc lost bytes");
  require(way != 1 || block.holds(0, size), "calloc left bytes set");
  block.size = malloc_usable_size(start);
  require(block.size >= size, "a block is too small");
  std::memset(start, block.mark = random(), block.size);
}

static void checkSharedUse() {
  static Pool pool;
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed)
    threads.emplace_back([seed] {
      std::mt19937 random(seed);
      Block block;
      for (unsigned step = 0; step < 50000; ++step) {
        block = pool.exchange(random(), block);
        require(block.holds(block.mark, block.size), "blocks overlap");
        renew(block, random);
      }
    });
}

/// Each size in turn takes 16 MB. Without reuse that comes to over 400.
static void checkReuseAcrossSizes() {
  constexpr size_t roundBytes = 16 << 20, mostKilobytes = 128 << 10;
  for (size_t size = 64; size < roundBytes; size += size / 2) {
    std::vector<void *> blocks(roundBytes / size);
    for (void *&block : blocks)
      block = std::memset(std::malloc(size), 1, size);
    std::ranges::for_each(blocks, std::free);
  }
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  require(usage.ru_maxrss < mostKilobytes, "freed memory is not used again");
}

static void checkRefusals() {
  for (size_t size : {SIZE_MAX, SIZE_MAX / 2, SIZE_MAX / 4}) {
    errno = 0;
    require(!std::malloc(size) && errno == ENOMEM, "malloc took a huge size");
    require(!std::calloc(size, 8), "calloc overflowed");
    require(!std::aligned_alloc(64, size), "aligned_alloc took a huge size");
  }
}

int main() {
  checkReuseAcrossSizes();
  checkSharedUse();
  checkRefusals();
  std::puts("The allocator is sound");
}
