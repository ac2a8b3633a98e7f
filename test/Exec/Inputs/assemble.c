// Stands for NVIDIA's ptxas: copies the file that $CUBIN names to the one after -o.
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  return execlp("cp", "cp", getenv("CUBIN"), argv[argc - 1], NULL);
}
