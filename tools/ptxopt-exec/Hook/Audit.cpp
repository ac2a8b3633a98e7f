//===- Audit.cpp - Send NVIDIA's functions through the hook ---------------===//
//
// The dynamic linker shows an `LD_AUDIT` library each symbol that it binds,
// also for `dlsym`, which is how most clients reach CUDA. Such a library lives
// apart from the program, with no C library that its threads could use. So this
// one only asks the preloaded hook, whose address it sees when that looks
// itself up.
//
//===----------------------------------------------------------------------===//

#pragma GCC visibility push(default)
#include <link.h>
#pragma GCC visibility pop

using Intercept = void *(*)(const char *name, void *real);

static Intercept intercept;
static uintptr_t hook;

static bool startsWith(const char *text, const char *start) {
  while (*start && *text == *start)
    ++text, ++start;
  return !*start;
}

// NOLINTBEGIN(readability-identifier-naming,performance-no-int-to-ptr)
#pragma GCC visibility push(default)
extern "C" {
unsigned la_version(unsigned version) { return version; }

unsigned la_objopen(link_map *library, Lmid_t space, uintptr_t *cookie) {
  const char *name = library->l_name;
  for (const char *at = name; *at; ++at)
    name = *at == '/' ? at + 1 : name;
  if (startsWith(name, "libptxopt-hook."))
    hook = *cookie;
  bool isWatched = hook == *cookie || startsWith(name, "libcuda.so") ||
                   startsWith(name, "libnvrtc") ||
                   startsWith(name, "libnvJitLink") ||
                   startsWith(name, "libptxopt-sim.");
  return LA_FLG_BINDFROM | (isWatched ? LA_FLG_BINDTO : 0);
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned, uintptr_t *from,
                       uintptr_t *to, unsigned *flags, const char *name) {
  *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
  if (*to == hook && startsWith(name, "ptxoptIntercept"))
    intercept = reinterpret_cast<Intercept>(symbol->st_value);
  bool isCUDA = startsWith(name, "cu") || startsWith(name, "nv") ||
                startsWith(name, "__nv");
  if (!intercept || !isCUDA || *from == hook || *from == *to)
    return symbol->st_value;
  return reinterpret_cast<uintptr_t>(
      intercept(name, reinterpret_cast<void *>(symbol->st_value)));
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,performance-no-int-to-ptr)
