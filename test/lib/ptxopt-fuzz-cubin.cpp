//===- ptxopt-fuzz-cubin.cpp - libFuzzer's way into the cubin reader ------===//

#include "PtxOpt/Target/Cubin/Cubin.h"
#include "PtxOpt/Target/SASS/Encoding.h"

using namespace ptxopt;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::optional<cubin::Cubin> cubin =
      llvm::expectedToOptional(cubin::read({data, size}));
  if (!cubin)
    return 0;
  for (const cubin::Function &function : cubin->functions)
    for (size_t address = 0; address != function.text.size();
         address += sass::wordBytes)
      if (auto instruction = sass::decode(
              sass::readWord(function.text, address), address, *cubin->target))
        sass::toString(*instruction);
  return 0;
}
