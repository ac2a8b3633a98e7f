//===- Compare.cpp - Whether two runs gave the same results ---------------===//

#include "PtxOpt/Runtime/LaunchSpec.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace ptxopt;
using namespace ptxopt::runtime;

static double getFloat(const Value &value, size_t index) {
  return value.type->format ? sim::widen(value[index], *value.type->format)
                            : sim::asDouble(value[index]);
}

/// The median over a sample of the finite elements.
static double getTypicalMagnitude(const Value &value) {
  constexpr size_t numSamples = 1 << 16;
  std::vector<double> sample;
  for (size_t i = 0; i < value.size(); i += 1 + value.size() / numSamples)
    if (double element = getFloat(value, i); std::isfinite(element))
      sample.push_back(std::abs(element));
  llvm::sort(sample);
  return sample.empty() ? 0 : sample[sample.size() / 2];
}

llvm::Error runtime::compare(const Value &got, const Value &wanted,
                             Tolerance tolerance) {
  if (got.bytes == wanted.bytes)
    return llvm::Error::success();
  bool isExact =
      got.type->kind != ElementType::Kind::Float || tolerance.relative == 0;
  double typical = isExact ? 0 : getTypicalMagnitude(wanted);
  auto isNear = [&](double a, double b) {
    if (!std::isfinite(b))
      return std::isnan(a) && std::isnan(b);
    return std::abs(a - b) <= tolerance.relative * (std::abs(b) + typical);
  };
  size_t size = got.size(), numWrong = 0, first = 0;
  for (size_t i = 0; i < size; ++i)
    if (got[i] != wanted[i] &&
        (isExact || !isNear(getFloat(got, i), getFloat(wanted, i))) &&
        ++numWrong == 1)
      first = i;
  if (double(numWrong) <= tolerance.outliers * double(size))
    return llvm::Error::success();
  return llvm::createStringError(
      llvm::formatv("{0} differs in {1} of {2} elements, first at [{3}]",
                    got.name, numWrong, size, first));
}
