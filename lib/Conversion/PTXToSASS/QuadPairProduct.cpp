//===- QuadPairProduct.cpp - The f16 `mma` of shape m8n8k4 ----------------===//
//
// Lanes 4q to 4q+3 and the four lanes 16 above them compute a product of their
// own. The tensor cores after sm_70 cannot, so each lane gathers the rows and
// columns that it needs and multiplies them as f32.
//
//===----------------------------------------------------------------------===//

#include "FloatBuilder.h"
#include "Matrix.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr unsigned depth = 4, numSums = 8;

/// Row or column `line` of a factor. With `isAlong` a lane holds a whole line,
/// and otherwise one place of four lines. The upper lanes have lines 4 to 7.
static SmallVector<Real, depth> gather(Selector &s, ArrayRef<Source> factor,
                                       bool isAlong, const Source &line) {
  Source first = s.mul(s.bitAnd(line, imm(4)), imm(4),
                       s.bitAnd(s.getSpecialRegister(Mod::SR_LANEID), imm(12)));
  Source within = s.bitAnd(line, imm(3));
  auto fetch = [&](const Source &offset) {
    Words words;
    for (const Source &word : factor)
      words.push_back(s.compute(Opcode::SHFL, Mod::IDX,
                                {word, s.add(first, offset), imm(31)}));
    return words;
  };
  SmallVector<Real, depth> elements;
  Words words = isAlong ? fetch(within) : Words();
  for (unsigned place = 0; place < depth; ++place) {
    Half half = isAlong
                    ? Half{words[place / 2], place % 2 == 1}
                    : Half{s.shiftRight64(fetch(imm(place)),
                                          s.mul(within, imm(16)), false)[0]};
    elements.push_back(widenHalf(s, half, ptx::Mod::F16));
  }
  return elements;
}

/// The row and the column of each lane's sum number `index`.
static std::pair<Source, Source> locate(Selector &s, ptx::Mod type,
                                        unsigned index) {
  Source lane = s.getSpecialRegister(Mod::SR_LANEID);
  Source upper = s.bitAnd(s.shiftRight(lane, imm(2), false), imm(4));
  if (type == ptx::Mod::F16)
    return {s.add(upper, s.bitAnd(lane, imm(3))), imm(index)};
  return {s.add(upper, s.bitAnd(lane, imm(1)), imm(index & 2)),
          s.add(s.bitAnd(lane, imm(2)), imm(index & 5))};
}

/// Moves sums between the layouts of f16 and f32 ones, which trades bit 1
/// of the lane for bit 1 of the index.
static Words relayOut(Selector &s, Words sums) {
  Source isSecond =
      s.compare(Mod::NE, s.bitAnd(s.getSpecialRegister(Mod::SR_LANEID), imm(2)),
                imm(0), /*isSigned=*/false);
  for (unsigned index : {0, 1, 4, 5}) {
    Source &low = sums[index], &high = sums[index + 2];
    Source other = s.compute(Opcode::SHFL, Mod::BFLY,
                             {s.select(isSecond, low, high), imm(2), imm(31)});
    low = s.select(isSecond, other, low);
    high = s.select(isSecond, high, other);
  }
  return sums;
}

Words sass::emitQuadPairProduct(Selector &s, ptx::Inst inst) {
  FloatBuilder math(s);
  ptx::Mod resultType = inst.getType(0), addendType = inst.getType(3);
  Words a = s.get(inst.getSources(0)), b = s.get(inst.getSources(1));
  Words sums =
      convertSums(s, s.get(inst.getSources(2)), addendType, ptx::Mod::F32);
  if (resultType != addendType)
    sums = relayOut(s, sums);

  // These bits of the index choose the row, and the others the column.
  unsigned rowBits = resultType == ptx::Mod::F16 ? 0 : 2;
  std::array<SmallVector<Real, depth>, numSums> rows, columns;
  for (unsigned index = 0; index < numSums; ++index) {
    auto [line, place] = locate(s, resultType, index);
    auto &row = rows[index & rowBits], &column = columns[index & ~rowBits];
    if (row.empty())
      row =
          gather(s, a, inst.get(ptx::Field::Layout, 0) == ptx::Mod::Row, line);
    if (column.empty())
      column =
          gather(s, b, inst.get(ptx::Field::Layout, 1) == ptx::Mod::Col, place);
    Real product = f32(0);
    for (auto [x, y] : llvm::zip(row, column))
      product = math.fma(x, y, product);
    sums[index] = math.add(product, {{sums[index]}}).words[0];
  }
  return convertSums(s, sums, ptx::Mod::F32, resultType);
}
