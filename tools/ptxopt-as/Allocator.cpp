//===- Allocator.cpp - A malloc for a short run ---------------------------===//
//
// A compilation makes many small allocations and is soon over, so the C
// library's coalescing and its page faults are a noticeable share of it. Here
// all memory is huge pages, and is kept for reuse when it is freed.
//
// Small blocks come from slabs of one size, in the order of their addresses.
// So ops that are made one after the other are neighbours in memory, however
// many were erased before, and a walk over a large function does not miss the
// cache at every step.
//
// Measured on the corpus, mimalloc and jemalloc take 9 to 11% more time in all,
// even with huge pages, and the C library's malloc 20%.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <malloc.h>
#include <mutex>
#include <new>
#include <sys/mman.h>
#include <utility>

namespace {

constexpr size_t page = 4 << 10, hugePage = 2 << 20;
/// A larger block has a slab to itself.
constexpr size_t largeSize = 32 << 10;

constexpr size_t roundUp(size_t size, size_t unit) {
  return (size + unit - 1) & ~(unit - 1);
}

/// The pages that are not in use, for all threads. The system maps downward, so
/// taking the highest that fit touches new ones last.
class PagePool {
public:
  void *take(size_t size) {
    std::lock_guard lock(mutex);
    Hole *hole;
    while ((hole = std::find_if(holes, holes + numHoles, [&](Hole each) {
              return size_t(each.end - each.begin) >= size;
            })) == holes + numHoles)
      if (!grow(size))
        return nullptr;
    char *pages = hole->end -= size;
    if (hole->begin == hole->end)
      erase(hole);
    return pages;
  }

  void release(void *pages, size_t size) {
    std::lock_guard lock(mutex);
    auto *begin = static_cast<char *>(pages);
    insert({begin, begin + size});
  }

private:
  struct Hole {
    char *begin, *end;
  };

  bool grow(size_t size) {
    size = roundUp(size, 4 * hugePage);
    void *mapped = mmap(nullptr, size + hugePage, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
      return false;
    size_t below = hugePage - uintptr_t(mapped) % hugePage;
    char *begin = static_cast<char *>(mapped) + below;
    munmap(mapped, below);
    munmap(begin + size, hugePage - below);
    madvise(begin, size, MADV_HUGEPAGE);
    insert({begin, begin + size});
    return true;
  }

  void insert(Hole added) {
    Hole *place = std::partition_point(holes, holes + numHoles, [&](Hole each) {
      return each.begin > added.begin;
    });
    if (place != holes + numHoles && place->end == added.begin) {
      added.begin = place->begin;
      erase(place);
    }
    if (place != holes && place[-1].begin == added.end) {
      place[-1].begin = added.begin;
      return;
    }
    // With no room to note it, the highest hole goes back to the system.
    if (numHoles == std::size(holes)) {
      munmap(holes[0].begin, holes[0].end - holes[0].begin);
      erase(holes);
      return insert(added);
    }
    std::copy_backward(place, holes + numHoles, holes + numHoles + 1);
    ++numHoles;
    *place = added;
  }

  void erase(Hole *hole) { std::copy(hole + 1, holes + numHoles--, hole); }

  std::mutex mutex;
  size_t numHoles = 0;
  /// From the highest down. No two touch.
  Hole holes[16384] = {};
};

/// Stands before up to 64 blocks of one size, on pages of their own.
struct alignas(16) Slab {
  char *getBlock(size_t index) {
    return reinterpret_cast<char *>(this + 1) + index * blockSize;
  }
  uint64_t getAllBlocks() const { return ~uint64_t(0) >> (64 - numBlocks); }
  size_t getBytes() const {
    return roundUp(sizeof(Slab) + numBlocks * blockSize, page);
  }

  /// With the header.
  size_t blockSize;
  int numBlocks;
  /// A bit for each free block that no thread has claimed.
  std::atomic<uint64_t> freed;
  Slab *next;
};

/// Stands just before each block.
struct Header {
  Slab *slab;
  size_t index;
};

/// Four classes to each power of two.
constexpr unsigned getClass(size_t size) {
  unsigned scale = std::bit_width(size - 1) - 3;
  return 4 * scale + ((size - 1) >> scale);
}

/// What one thread has of one size.
struct SizeClass {
  Slab *current;
  /// The blocks of `current` that it may hand out.
  uint64_t claimed;
  Slab *reusable;
};

struct Heap {
  SizeClass classes[getClass(largeSize) + 1];
  /// Of the slabs that have become empty since they were last looked for.
  size_t emptiedBytes;
};

constinit PagePool pool;
constinit thread_local Heap heap = {};

Header &getHeader(void *block) { return static_cast<Header *>(block)[-1]; }

void *handOut(Slab *slab, size_t index) {
  return new (slab->getBlock(index)) Header{slab, index} + 1;
}

/// Lets blocks of any size have the pages of this thread's empty slabs.
void releaseEmptySlabs() {
  for (SizeClass &own : heap.classes)
    for (Slab **link = &own.reusable; Slab *slab = *link;)
      if (slab->freed == slab->getAllBlocks()) {
        *link = slab->next;
        pool.release(slab, slab->getBytes());
      } else {
        link = &slab->next;
      }
  heap.emptiedBytes = 0;
}

[[gnu::noinline]] Slab *createSlab(size_t blockSize, int numBlocks) {
  if (heap.emptiedBytes > hugePage)
    releaseEmptySlabs();
  void *pages = pool.take(Slab{blockSize, numBlocks}.getBytes());
  return pages ? new (pages) Slab{blockSize, numBlocks} : nullptr;
}

[[gnu::noinline]] bool refill(SizeClass &own, size_t size) {
  if (own.reusable) {
    own.current = std::exchange(own.reusable, own.reusable->next);
    own.claimed = own.current->freed.exchange(0);
    return true;
  }
  size_t room =
      std::clamp(64 * size, page, largeSize) / page * page - sizeof(Slab);
  own.current = createSlab(size, std::clamp<size_t>(room / size, 1, 64));
  own.claimed = own.current ? own.current->getAllBlocks() : 0;
  return own.claimed;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void *malloc(size_t wanted) noexcept {
  if (wanted > PTRDIFF_MAX)
    return errno = ENOMEM, nullptr;
  size_t size = roundUp(wanted + !wanted + sizeof(Header), sizeof(Header));
  if (size > largeSize) {
    Slab *slab = createSlab(size, 1);
    return slab ? handOut(slab, 0) : nullptr;
  }
  SizeClass &own = heap.classes[getClass(size)];
  if (!own.claimed && !refill(own, roundUp(size, std::bit_ceil(size) / 8)))
    return nullptr;
  unsigned index = std::countr_zero(own.claimed);
  own.claimed &= own.claimed - 1;
  return handOut(own.current, index);
}

void free(void *block) noexcept {
  if (!block)
    return;
  auto [slab, index] = getHeader(block);
  if (slab->blockSize > largeSize)
    return pool.release(slab, slab->getBytes());
  SizeClass &own = heap.classes[getClass(slab->blockSize)];
  uint64_t bit = uint64_t(1) << index;
  if (slab == own.current) {
    own.claimed |= bit;
    return;
  }
  // Another thread may release the slab as soon as the bit is set.
  int numBlocks = slab->numBlocks;
  size_t bytes = slab->getBytes();
  int numFree = std::popcount(slab->freed.fetch_add(bit)) + 1;
  // Filling every lone hole would scatter what is made together.
  if (numFree == (numBlocks + 3) / 4)
    slab->next = std::exchange(own.reusable, slab);
  if (numFree == numBlocks)
    heap.emptiedBytes += bytes;
}

size_t malloc_usable_size(void *block) noexcept {
  if (!block)
    return 0;
  auto [slab, index] = getHeader(block);
  return slab->getBlock(index + 1) - static_cast<char *>(block);
}

void *calloc(size_t count, size_t each) noexcept {
  size_t size;
  void *block = malloc(__builtin_mul_overflow(count, each, &size) ? -1 : size);
  return block ? std::memset(block, 0, size) : nullptr;
}

void *realloc(void *block, size_t size) noexcept {
  size_t oldSize = malloc_usable_size(block);
  if (block && size <= oldSize)
    return block;
  void *larger = malloc(size);
  if (larger && block) {
    std::memcpy(larger, block, oldSize);
    free(block);
  }
  return larger;
}

void *memalign(size_t alignment, size_t size) noexcept {
  if (alignment <= sizeof(Header) || size > PTRDIFF_MAX)
    return malloc(size);
  auto *block = static_cast<char *>(malloc(size + alignment));
  size_t shift = -uintptr_t(block) & (alignment - 1);
  if (shift)
    getHeader(block + shift) = getHeader(block);
  return block + shift;
}

void *aligned_alloc(size_t alignment, size_t size) noexcept {
  return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) noexcept {
  return (*block = memalign(alignment, size)) ? 0 : ENOMEM;
}

/// LLVM refers to this, which would pull in the other allocator.
struct mallinfo2 mallinfo2() noexcept { return {}; }

} // extern "C"
// NOLINTEND(readability-identifier-naming)
