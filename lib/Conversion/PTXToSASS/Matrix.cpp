//===- Matrix.cpp - Selection of `mma` and of moves of matrices -----------===//
//
// The tensor cores of sm_90 take no 4-bit integers and, from a single warp, no
// 8-bit floats. A sum of products does not depend on their order, so each such
// register is split into two of a wider type, alike in both factors, and two
// products are chained. A sparse 4-bit matrix keeps or drops whole bytes, so
// both of its products have the same metadata.
//
//===----------------------------------------------------------------------===//

#include "Matrix.h"
#include "FloatBuilder.h"
#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static Mod getShapeModifier(ptx::MatrixShape shape) {
  switch (shape.k) {
  case 4:
    return shape.m == 8 ? Mod::M884 : Mod::M1684;
  case 8:
    return Mod::M1688;
  case 16:
    return shape.m == 8 ? Mod::M8816 : Mod::M16816;
  case 32:
    return Mod::M16832;
  case 64:
    return Mod::M16864;
  case 128:
    return shape.m == 8 ? Mod::M88128 : Mod::M168128;
  default:
    return Mod::M168256;
  }
}

static Words emitNative(Selector &s, const Product &product, Opcode opcode,
                        SmallVector<Mod> modifiers) {
  modifiers.push_back(getShapeModifier(product.shape));
  SmallVector<Source, 5> sources = {toTuple(s, product.a),
                                    toTuple(s, product.b), s.tuple(product.c)};
  llvm::append_range(sources, product.sparsity);
  return s.computeWords(opcode, modifiers, sources);
}

/// Half `which` of the elements of `word`, each twice as wide.
static Source widenElements(Selector &s, const Source &word, ptx::Mod type,
                            bool which) {
  if (ptx::isFloat(type))
    return s.compute(Opcode::F2FP, {Mod::F16, translate(type), Mod::UNPACK_B},
                     {imm(0), Half{s.toRegister(word), which}.getSource()});
  Source nibbles =
      s.bitAnd(s.shiftRight(word, imm(4 * which), false), imm(0x0f0f0f0f));
  if (!ptx::isSigned(type))
    return nibbles;
  // Bit 3 times 0x1e is bits 4 to 7.
  return s.mul(s.bitAnd(nibbles, imm(0x08080808)), imm(0x1e), nibbles);
}

static Source addSaturating(Selector &s, const Source &a, const Source &b) {
  Source room = s.sub(imm(INT32_MAX), s.max(a, imm(0), true));
  Source depth = s.sub(imm(INT32_MIN), s.min(a, imm(0), true));
  return s.add(a, s.max(s.min(b, room, true), depth, true));
}

/// Half of a word of a sparse 8-bit `a` is what is kept of a group of four, so
/// one product takes the even groups and the other the odd ones. Gives each its
/// groups of `b`, in the same half, and its metadata, under its own selector.
static void separateGroups(Selector &s, Product &product) {
  Source lane = s.getSpecialRegister(Mod::SR_LANEID);
  Source isOdd = s.compare(Mod::NE, s.bitAnd(lane, imm(1)), imm(0), false);
  // With f16 a group of `b` lies in two neighbouring lanes, and not in one.
  Source halves = s.select(isOdd, imm(0x3276), imm(0x5410));
  for (Source &word : product.b) {
    Source other = s.compute(Opcode::SHFL, Mod::BFLY, {word, imm(1), imm(31)});
    word = s.compute(Opcode::PRMT, {}, {word, halves, other});
  }

  // Lane 2 * h + r of a quad has eight nibbles for rows r of half h of the
  // depth. Lane 2 * which + h wants every other one, for both values of r.
  Source first =
      s.bitOr(s.bitAnd(lane, imm(~3u)), s.select(isOdd, imm(2), imm(0)));
  Source shift = s.shiftLeft(s.bitAnd(lane, imm(2)), imm(1));
  auto getNibbles = [&](unsigned rows) {
    Source word =
        s.compute(Opcode::SHFL, Mod::IDX,
                  {product.sparsity[0], s.add(first, imm(rows)), imm(31)});
    word = s.bitAnd(s.shiftRight(word, shift, false), imm(0x0f0f0f0f));
    return s.bitOr(word, s.shiftRight(word, imm(4), false));
  };
  Source upper = getNibbles(0), lower = getNibbles(1);
  product.sparsity[0] = s.permute(upper, lower, 0x6420);
}

static Words emitWidened(Selector &s, ptx::Inst inst, Product product) {
  bool separates = !product.sparsity.empty() && ptx::isFloat(product.typeA);
  if (separates)
    separateGroups(s, product);
  auto widen = [](ptx::Mod type) {
    return ptx::isFloat(type) ? ptx::Mod::F16
                              : ptx::getScalarType(ptx::getInfo(type).kind, 8);
  };
  // Only the whole sum may saturate.
  bool saturates = inst.has(ptx::Mod::Satfinite);
  Product part = product;
  part.shape.k /= 2;
  part.typeA = widen(product.typeA);
  part.typeB = widen(product.typeB);
  if (saturates)
    llvm::fill(part.c, imm(0));
  for (bool which : {false, true}) {
    for (auto [wide, word] : llvm::zip(part.a, product.a))
      wide = widenElements(s, word, product.typeA, which);
    for (auto [wide, word] : llvm::zip(part.b, product.b))
      wide = widenElements(s, word, product.typeB, which);
    if (separates)
      part.sparsity[1] = Operand::immediate(which);
    part.c = emitProduct(s, inst, part);
  }
  if (saturates)
    for (auto [sum, addend] : llvm::zip(part.c, product.c))
      sum = addSaturating(s, sum, addend);
  return part.c;
}

/// The machine counts only `a & b`, and `a ^ b` is `a & ~b` plus `~a & b`.
static Words emitBitCount(Selector &s, ptx::Inst inst, Product product) {
  if (inst.has(ptx::Mod::And))
    return emitNative(s, product, Opcode::BMMA, {});
  Product other = product;
  for (Source &word : llvm::concat<Source>(product.b, other.a))
    word = s.bitXor(word, imm(~0u));
  other.c = emitNative(s, product, Opcode::BMMA, {});
  return emitNative(s, other, Opcode::BMMA, {});
}

/// At a depth of 16 the machine wants `a` aligned to 16 registers, which no
/// other tuple is. Two products of depth 8 add the same terms in the same
/// order.
static Words emitDoubleProduct(Selector &s, ptx::Inst inst,
                               const Product &product) {
  constexpr unsigned maxDepth = 8;
  unsigned count = llvm::divideCeil(product.shape.k, maxDepth);
  Product part = product;
  part.shape.k /= count;
  for (unsigned index = 0; index < count; ++index) {
    part.a = getPart(product.a, index, count);
    part.b = getPart(product.b, index, count);
    part.c = emitNative(s, part, Opcode::DMMA, {translate(inst.getRounding())});
  }
  return part.c;
}

Words sass::emitProduct(Selector &s, ptx::Inst inst, Product product) {
  Mod typeA = translate(product.typeA);
  bool isSparse = !product.sparsity.empty();
  switch (product.typeA) {
  case ptx::Mod::B1:
    return emitBitCount(s, inst, std::move(product));
  case ptx::Mod::F64:
    return emitDoubleProduct(s, inst, product);
  case ptx::Mod::U8:
  case ptx::Mod::S8:
    return emitNative(s, product, isSparse ? Opcode::IMMA_SP : Opcode::IMMA,
                      {typeA, translate(product.typeB),
                       modIf(inst.has(ptx::Mod::Satfinite), Mod::SAT)});
  case ptx::Mod::F16:
  case ptx::Mod::Bf16:
  case ptx::Mod::Tf32:
    return emitNative(s, product, isSparse ? Opcode::HMMA_SP : Opcode::HMMA,
                      {translate(product.sumType), typeA});
  default:
    return emitWidened(s, inst, std::move(product));
  }
}

Words sass::convertSums(Selector &s, const Words &sums, ptx::Mod from,
                        ptx::Mod to) {
  if (from == to)
    return sums;
  Words converted;
  if (to == ptx::Mod::F32) {
    for (const Source &word : sums)
      for (bool isHigh : {false, true})
        converted.append(widenHalf(s, {word, isHigh}, from).words);
    return converted;
  }
  for (unsigned index = 0; index < sums.size(); index += 2)
    converted.push_back(s.compute(Opcode::F2FP,
                                  {Mod::F16, Mod::F32, Mod::PACK_AB},
                                  {sums[index + 1], sums[index]}));
  return converted;
}

static void selectMma(Selector &s, ptx::Inst inst) {
  bool isSparse = inst.is(ptx::Opcode::MmaSp);
  ptx::Mod resultType = inst.getType(0), addendType = inst.getType(3);
  Product product = {inst.getModifiers().getShape(),
                     inst.getType(1),
                     inst.getType(2),
                     resultType == addendType ? resultType : ptx::Mod::F32,
                     s.get(inst.getSources(0)),
                     s.get(inst.getSources(1)),
                     {}};
  if (isSparse && inst.getConstantSource(4) > 3)
    return s.fail("the sparsity selector must be below 4");

  if (isSparse)
    product.sparsity = {s.getWord(inst.getSource(3)),
                        Operand::immediate(inst.getConstantSource(4))};
  selectAligned(s, inst, [&] {
    if (product.shape.m == 8 && product.typeA == ptx::Mod::F16)
      return emitQuadPairProduct(s, inst);
    product.c =
        convertSums(s, s.get(inst.getSources(2)), addendType, product.sumType);
    return convertSums(s, emitProduct(s, inst, product), product.sumType,
                       resultType);
  });
}

/// A row is sixteen 4-bit numbers, of which a lane gets four, as bytes.
static Words loadNibbles(Selector &s, ptx::Inst inst) {
  Address address = getSharedAddress(s, inst, 0);
  Source lane = s.getSpecialRegister(Mod::SR_LANEID);
  Source row = s.shiftRight(lane, imm(2), /*isSigned=*/false);
  Source given = address.base;
  Words matrices;
  for (unsigned matrix : llvm::seq(inst->getNumResults())) {
    Source start = s.compute(Opcode::SHFL, Mod::IDX,
                             {given, s.add(row, imm(8 * matrix)), imm(31)});
    address.base = s.mul(s.bitAnd(lane, imm(3)), imm(2), start);
    InstSpec load = getPlainAccess(address, 2, /*stores=*/false);
    load.object = AllLanesObject;
    Source packed = s.emit(load)->getResult(0);
    Source bytes =
        s.bitAnd(s.permute(packed, s.shiftRight(packed, imm(4), false), 0x5140),
                 imm(0x0f0f0f0f));
    matrices.push_back(
        s.mul(s.bitAnd(bytes, imm(0x08080808)), imm(0xf0 / 8), bytes));
  }
  return matrices;
}

static void selectTransfer(Selector &s, ptx::Inst inst) {
  if (inst.has(ptx::Mod::S4))
    return selectAligned(s, inst, [&] { return loadNibbles(s, inst); });
  bool isLoad = inst.is(ptx::Opcode::Ldmatrix);
  Mod count = inst.has(ptx::Mod::X4)   ? Mod::X4
              : inst.has(ptx::Mod::X2) ? Mod::X2
                                       : Mod::X1;
  InstSpec spec(isLoad ? Opcode::LDSM : Opcode::STSM,
                {count, modIf(inst.has(ptx::Mod::Trans), Mod::MT88)});
  selectAligned(s, inst, [&] {
    setAddress(spec, getSharedAddress(s, inst, 0));
    if (!isLoad)
      spec.sources[3] = s.tuple(s.get(inst.getSources(1)));
    return getWords(s.emit(spec)->getResults());
  });
}

bool sass::selectMatrix(Selector &s, ptx::Inst inst) {
  switch (inst.getOpcode()) {
  case ptx::Opcode::Mma:
  case ptx::Opcode::MmaSp:
    selectMma(s, inst);
    return true;
  case ptx::Opcode::Ldmatrix:
  case ptx::Opcode::Stmatrix:
    selectTransfer(s, inst);
    return true;
  case ptx::Opcode::Movmatrix:
    selectAligned(s, inst, [&] {
      return s.computeWords(Opcode::MOVM, {}, s.getWord(inst.getSource(0)));
    });
    return true;
  default:
    return false;
  }
}
