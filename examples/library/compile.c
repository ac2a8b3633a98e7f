// Compiles the PTX in its first argument with the options that follow, and
// writes the cubin to standard output.

#include "PtxOpt-c/PtxOpt.h"
#include <stdio.h>
#include <string.h>

int main(int argc, const char **argv) {
  if (argc < 2)
    return 2;
  const struct PtxOptResult *result =
      ptxoptCompile(argv[1], strlen(argv[1]), argv + 2, argc - 2);
  fputs(result->log, stderr);
  for (size_t i = 0; i < result->numFunctions; ++i)
    fprintf(stderr, "%s: %u registers\n", result->functions[i].name,
            result->functions[i].registers);
  int ok = result->cubin && fwrite(result->cubin, result->cubinSize, 1, stdout);
  ptxoptFreeResult(result);
  return !ok;
}
