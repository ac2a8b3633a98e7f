//===- ptxopt-as.cpp - The assembler as a static program ------------------===//

#include "Assembler.h"

int main(int argc, char **argv) {
  ptxopt::runAssembler(argv[0], {argv + 1, argv + argc});
}
