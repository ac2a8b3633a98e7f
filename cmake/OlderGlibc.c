// LLVM's libraries call a function that came with glibc 2.36. With this one in
// its place, what we build also loads on Ubuntu 22.04 and RHEL 9.

#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

__attribute__((visibility("hidden"))) uint32_t arc4random(void) {
  uint32_t value;
  if (getrandom(&value, sizeof(value), 0) != sizeof(value))
    abort();
  return value;
}
