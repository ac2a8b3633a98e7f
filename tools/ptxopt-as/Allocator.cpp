//===- Allocator.cpp - A malloc for a short run ---------------------------===//
//
// A compilation makes many small allocations and is soon over, so the C
// library's coalescing and its page faults are a noticeable share of it. Here
// each thread cuts blocks from huge pages and keeps a free list for each size.
// Only large blocks ever go back to the system.
//
//===----------------------------------------------------------------------===//

#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <malloc.h>
#include <sys/mman.h>
#include <utility>

namespace {

/// Stands just before each block.
struct Header {
  /// With the header.
  size_t size;
  /// How far an aligned block lies within an ordinary one.
  size_t shift;
};

constexpr size_t hugePage = 2 << 20, chunkSize = 4 * hugePage;
constexpr size_t largeSize = 1 << 20;

/// Four classes to each power of two.
constexpr unsigned getClass(size_t size) {
  unsigned scale = std::bit_width(size - 1) - 3;
  return 4 * scale + ((size - 1) >> scale);
}

constexpr size_t roundUp(size_t size, size_t unit) {
  return (size + unit - 1) & ~(unit - 1);
}

struct Heap {
  char *next, *end;
  void *freeLists[getClass(largeSize) + 1];
};

constinit thread_local Heap heap = {};

Header &getHeader(void *block) { return static_cast<Header *>(block)[-1]; }

char *mapPages(size_t size) {
  void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    return nullptr;
  madvise(pages, size, MADV_HUGEPAGE);
  return static_cast<char *>(pages);
}

char *cut(size_t size) {
  if (size_t(heap.end - heap.next) < size) {
    char *chunk = mapPages(chunkSize);
    if (!chunk)
      return nullptr;
    heap.next = chunk + (-uintptr_t(chunk) & (hugePage - 1));
    heap.end = chunk + chunkSize;
  }
  return std::exchange(heap.next, heap.next + size);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void *malloc(size_t wanted) noexcept {
  if (wanted > PTRDIFF_MAX)
    return errno = ENOMEM, nullptr;
  size_t size = roundUp(wanted + !wanted + sizeof(Header), sizeof(Header));
  if (size <= largeSize) {
    size = roundUp(size, std::bit_ceil(size) / 8);
    if (void *&first = heap.freeLists[getClass(size)])
      return std::exchange(first, *static_cast<void **>(first));
  }
  auto *header = reinterpret_cast<Header *>(size <= largeSize ? cut(size)
                                                              : mapPages(size));
  if (!header)
    return nullptr;
  *header = {size, 0};
  return header + 1;
}

void free(void *block) noexcept {
  if (!block)
    return;
  block = static_cast<char *>(block) - getHeader(block).shift;
  size_t size = getHeader(block).size;
  if (size > largeSize)
    munmap(&getHeader(block), size);
  else
    *static_cast<void **>(block) =
        std::exchange(heap.freeLists[getClass(size)], block);
}

size_t malloc_usable_size(void *block) noexcept {
  return block ? getHeader(block).size - sizeof(Header) : 0;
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
    getHeader(block + shift) = {getHeader(block).size - shift, shift};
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
