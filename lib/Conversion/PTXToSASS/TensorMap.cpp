//===- TensorMap.cpp - Selection of changes to tensor maps ----------------===//
//
// A tensor map is 128 bytes. The places of its fields were read from ptxas's
// output.
//
//===----------------------------------------------------------------------===//

#include "Collective.h"
#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

/// A run of bits, counted from the start of the map. It is whole words, or lies
/// within one.
struct MapField {
  unsigned start, size;
};

constexpr MapField globalAddress = {0, 64}, rank = {68, 3},
                   elementType = {71, 4}, interleave = {75, 2},
                   swizzle = {77, 2}, fillMode = {79, 1},
                   roundsToTF32 = {80, 1}, wideSwizzle = {86, 1};
/// The first of a field for each dimension. A stride counts 16 bytes, and the
/// innermost has none. The others hold one less than their value.
constexpr MapField strideLow = {96, 32}, strideHigh = {224, 4},
                   globalSize = {256, 32}, elementStride = {416, 3},
                   boxSize = {440, 8};
constexpr unsigned maxRank = 5;

} // namespace

static void write(Selector &s, Address map, MapField field, Words value,
                  unsigned dimension = 0) {
  unsigned start = field.start + dimension * field.size;
  map.offset += start / 32 * 4;
  if (field.size < 32) {
    Source old =
        s.emitGuarded(getPlainAccess(map, 4, /*stores=*/false))->getResult(0);
    value[0] = s.logic((lutA & ~lutB) | (lutC & lutB), old,
                       imm(llvm::maxUIntN(field.size) << start % 32),
                       s.shiftLeft(value[0], imm(start % 32)));
  }
  value.resize(llvm::divideCeil(field.size, 32), imm(0));
  InstSpec store = getPlainAccess(map, 4 * value.size(), /*stores=*/true);
  store.sources.back() = s.tuple(value);
  s.emitGuarded(store);
}

static void selectReplacement(Selector &s, ptx::Inst inst) {
  Address map = getAddress(s, inst, inst.getSpace());
  Words value = s.get(inst.getSource(2));
  uint64_t dimension = inst.getSource(1) ? inst.getConstantSource(1) : 0;
  if (dimension >= maxRank)
    return s.fail("a tensor has at most five dimensions");
  Words oneLess = {s.sub(value[0], imm(1))};
  switch (inst.getModifiers().begin()[1]) {
  case ptx::Mod::GlobalAddress:
    return write(s, map, globalAddress, value);
  case ptx::Mod::Rank:
    return write(s, map, rank, value);
  case ptx::Mod::BoxDim:
    return write(s, map, boxSize, oneLess, dimension);
  case ptx::Mod::GlobalDim:
    return write(s, map, globalSize, oneLess, dimension);
  case ptx::Mod::ElementStride:
    return write(s, map, elementStride, oneLess, dimension);
  case ptx::Mod::GlobalStride:
    if (dimension == maxRank - 1)
      return;
    value.resize(2, imm(0));
    value = s.shiftRight64(value, imm(4), /*isSigned=*/false);
    write(s, map, strideLow, {value[0]}, dimension);
    return write(s, map, strideHigh, {value[1]}, dimension);
  case ptx::Mod::InterleaveLayout:
    return write(s, map, interleave, value);
  case ptx::Mod::FillMode:
    return write(s, map, fillMode, value);
  case ptx::Mod::SwizzleMode:
    write(s, map, swizzle, value);
    return write(s, map, wideSwizzle, {imm(0)});
  default:
    // The two tf32 types are the two f32 ones, rounded.
    constexpr uint32_t firstF32 = 7, firstTF32 = 11;
    Source isTF32 = s.compare(Mod::GE, value[0], imm(firstTF32), false);
    write(s, map, roundsToTF32, {s.select(isTF32, imm(1), imm(0))});
    return write(
        s, map, elementType,
        {s.sub(value[0], s.select(isTF32, imm(firstTF32 - firstF32), imm(0)))});
  }
}

/// Each lane copies a word, by an exchange so that it goes to L2.
static Words selectPublication(Selector &s, ptx::Inst inst) {
  Source offset = s.shiftLeft(s.getSpecialRegister(Mod::SR_LANEID), imm(2));
  Address from = {Space::Shared, s.add(getPointer(s, inst, 1)[0], offset)};
  Address to = {Space::Global,
                s.tuple(s.addWords(getPointer(s, inst, 0), {offset, imm(0)}))};
  InstSpec exchange(
      Opcode::ATOMG,
      {Mod::EXCH, inst.has(ptx::Mod::Sys) ? Mod::STRONG_SYS : Mod::STRONG_GPU});
  setAddress(exchange, to);
  exchange.sources.back() =
      s.emit(getPlainAccess(from, 4, /*stores=*/false))->getResult(0);
  s.emit(exchange.dropDest(0));
  // The copy unit must not fetch the map before the exchanges are done.
  emitRelease(s, ptx::Mod::Gpu);
  return {};
}

bool sass::selectTensorMap(Selector &s, ptx::Inst inst) {
  if (inst.is(ptx::Opcode::TensormapReplace))
    selectReplacement(s, inst);
  else if (inst.is(ptx::Opcode::TensormapCpFenceproxy))
    selectAligned(s, inst, [&] { return selectPublication(s, inst); });
  else
    return false;
  return true;
}
