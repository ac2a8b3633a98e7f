//===- Wmma.cpp - Selection of `wmma` -------------------------------------===//
//
// PTX leaves the layout of a fragment open. Here it is that of `mma`: a matrix
// is cut into blocks of eight lines, and four lanes share each line of a block.
// A line is a row of A or a column of B; it is a row of the sums too, but for
// the shape m8n32, which is computed transposed so that `mma` gets 16 rows.
//
//===----------------------------------------------------------------------===//

#include "Matrix.h"
#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

enum class Role : uint8_t { A, B, Sums };

struct Fragment {
  Fragment(Role role, ptx::MatrixShape shape, ptx::Mod type);

  /// The first line of block `index`, and its first place along the line.
  std::pair<unsigned, unsigned> getOrigin(unsigned index) const;
  unsigned getNumBlocks() const { return lines / 8 * blocksPerLine; }
  /// The words that a lane has of one block, and of all.
  unsigned getBlockWords() const { return elements * bits / 32; }
  unsigned getNumWords() const { return getNumBlocks() * getBlockWords(); }

  unsigned bits, lines, blocksPerLine;
  /// The neighbouring elements that a lane has of a block.
  unsigned elements;
  /// Whether the blocks come in pairs, as in the 16 rows of an `mma`.
  bool isPaired;
  bool areLinesRows;
};

/// Loads or stores a fragment.
class Transfer {
public:
  Transfer(Selector &s, ptx::Inst inst, const Fragment &fragment);
  Words load();
  void store(ArrayRef<Source> words);

private:
  /// The address of the element at a line and a place that each lane computes,
  /// plus constant ones.
  Address locate(Source line, Source place, unsigned moreLines,
                 unsigned morePlaces);
  Address locateOwn(unsigned block, unsigned element = 0);
  Words loadMatrices();

  Selector &s;
  ptx::Inst inst;
  const Fragment &fragment;
  /// Whether a line is contiguous in memory.
  bool isAlong;
  Source lane, stride;
};

} // namespace

static bool isTransposed(ptx::MatrixShape shape) { return shape.n > shape.m; }

Fragment::Fragment(Role role, ptx::MatrixShape shape, ptx::Mod type)
    : bits(ptx::getBitWidth(type)) {
  bool transposed = isTransposed(shape);
  unsigned length = shape.k;
  areLinesRows = role == Role::A || (role == Role::Sums && !transposed);
  lines = areLinesRows ? shape.m : shape.n;
  elements = std::max(32 / bits, 1u);
  if (role == Role::Sums) {
    length = areLinesRows ? shape.n : shape.m;
    elements = 2;
  }
  blocksPerLine = length / (4 * elements);
  isPaired = lines > 8 && areLinesRows != transposed;
}

std::pair<unsigned, unsigned> Fragment::getOrigin(unsigned index) const {
  unsigned group = isPaired ? 2 : 1, column = index / group;
  return {8 * (column / blocksPerLine * group + index % group),
          4 * elements * (column % blocksPerLine)};
}

Transfer::Transfer(Selector &s, ptx::Inst inst, const Fragment &fragment)
    : s(s), inst(inst), fragment(fragment),
      isAlong(inst.has(ptx::Mod::Row) == fragment.areLinesRows),
      lane(s.getSpecialRegister(Mod::SR_LANEID)) {
  Value given = inst.getSource(inst.getNumSources() - 1);
  stride = given ? s.getWord(given)
                 : imm(isAlong ? 4 * fragment.elements * fragment.blocksPerLine
                               : fragment.lines);
}

Address Transfer::locate(Source line, Source place, unsigned moreLines,
                         unsigned morePlaces) {
  if (!isAlong) {
    std::swap(line, place);
    std::swap(moreLines, morePlaces);
  }
  auto toBytes = [&](const Source &count) {
    return fragment.bits >= 8
               ? s.mul(count, imm(fragment.bits / 8))
               : s.shiftRight(count, imm(llvm::Log2_32(8 / fragment.bits)),
                              false);
  };
  Address address = getAddress(s, inst, inst.getSpace());
  // What one lane stores of a tile, another may load.
  address.object = AllLanesObject;
  address.offset += morePlaces * fragment.bits / 8;
  Source pitch = toBytes(stride);
  std::optional<uint32_t> knownPitch = getImmediate(pitch);
  if (knownPitch &&
      llvm::isInt<24>(address.offset + int64_t(*knownPitch) * moreLines))
    address.offset += *knownPitch * moreLines;
  else
    line = s.add(line, imm(moreLines));

  if (address.space == Space::Shared)
    address.base = s.add(s.mul(line, pitch, toBytes(place)), address.base);
  else
    address.base = s.tuple(s.mulWide(
        line, pitch, /*isSigned=*/false,
        s.addWords(getWords(address.base.values), {toBytes(place), imm(0)})));
  return address;
}

Address Transfer::locateOwn(unsigned block, unsigned element) {
  auto [line, place] = fragment.getOrigin(block);
  return locate(s.shiftRight(lane, imm(2), false),
                s.mul(s.bitAnd(lane, imm(3)), imm(fragment.elements)), line,
                place + element);
}

/// Each group of eight lanes names the 16-byte rows of one block.
Words Transfer::loadMatrices() {
  unsigned count = std::min(fragment.getNumBlocks(), 4u);
  Source line = imm(0), place = imm(0);
  (isAlong ? line : place) = s.bitAnd(lane, imm(7));
  for (unsigned block = 1; block < count; block *= 2) {
    auto [moreLines, morePlaces] = fragment.getOrigin(block);
    Source isLater =
        s.bitAnd(s.shiftRight(lane, imm(2 + block), false), imm(1));
    line = s.mul(isLater, imm(moreLines), line);
    place = s.mul(isLater, imm(morePlaces), place);
  }
  Words words;
  for (unsigned block = 0; block < fragment.getNumBlocks(); block += count) {
    auto [moreLines, morePlaces] = fragment.getOrigin(block);
    InstSpec spec(Opcode::LDSM, {count == 4   ? Mod::X4
                                 : count == 2 ? Mod::X2
                                              : Mod::X1,
                                 modIf(!isAlong, Mod::MT88)});
    setAddress(spec, locate(line, place, moreLines, morePlaces));
    words.append(getWords(s.emit(spec)->getResults()));
  }
  return words;
}

Words Transfer::load() {
  if (inst.getSpace() == ptx::Mod::Shared && fragment.getBlockWords() == 1 &&
      (isAlong || fragment.bits == 16))
    return loadMatrices();
  auto read = [&](const Address &address, unsigned bytes) {
    return getWords(
        s.emit(getPlainAccess(address, bytes, /*stores=*/false)).getDest(0));
  };
  Words words;
  for (unsigned block = 0; block < fragment.getNumBlocks(); ++block) {
    if (isAlong) {
      words.append(read(locateOwn(block), 4 * fragment.getBlockWords()));
    } else if (fragment.bits == 16) {
      // Reads the block as it lies, and transposes it.
      auto [line, place] = fragment.getOrigin(block);
      Address address = locate(s.mul(s.bitAnd(lane, imm(3)), imm(2)),
                               s.shiftRight(lane, imm(2), false), line, place);
      words.append(s.computeWords(Opcode::MOVM, {}, read(address, 4)));
    } else {
      Words elements;
      for (unsigned element = 0; element < fragment.elements; ++element)
        elements.append(read(locateOwn(block, element), fragment.bits / 8));
      words.append(joinElements(s, elements, fragment.bits));
    }
  }
  return words;
}

void Transfer::store(ArrayRef<Source> words) {
  unsigned pieces = isAlong ? 1 : fragment.elements;
  unsigned bits = fragment.elements * fragment.bits / pieces;
  Words split = splitElements(s, words, bits, fragment.getNumBlocks() * pieces);
  unsigned width = llvm::divideCeil(bits, 32);
  for (unsigned index = 0; index * width < split.size(); ++index) {
    InstSpec spec = getPlainAccess(locateOwn(index / pieces, index % pieces),
                                   bits / 8, /*stores=*/true);
    spec.sources.back() = s.tuple(ArrayRef(split).slice(index * width, width));
    s.emit(spec);
  }
}

/// Whether a factor of `type` exists in `shape`.
static bool goTogether(ptx::MatrixShape shape, ptx::Mod type) {
  switch (type) {
  case ptx::Mod::F16:
  case ptx::Mod::Bf16:
  case ptx::Mod::U8:
  case ptx::Mod::S8:
    return shape.k == 16;
  case ptx::Mod::Tf32:
    return shape.k == 8;
  case ptx::Mod::F64:
    return shape.k == 4;
  default:
    return shape.k * ptx::getBitWidth(type) == 128;
  }
}

static constexpr StringLiteral mismatch =
    "the shape, type and layout do not go together";

static void selectTransfer(Selector &s, ptx::Inst inst) {
  Role role = inst.has(ptx::Mod::A)   ? Role::A
              : inst.has(ptx::Mod::B) ? Role::B
                                      : Role::Sums;
  ptx::MatrixShape shape = inst.getModifiers().getShape();
  Fragment fragment(role, shape, inst.getType());
  bool isLoad = inst.is(ptx::Opcode::WmmaLoad);
  if ((role != Role::Sums && !goTogether(shape, inst.getType())) ||
      (fragment.bits < 8 && inst.has(ptx::Mod::Row) != fragment.areLinesRows))
    return s.fail(mismatch);
  selectAligned(s, inst, [&] {
    Transfer transfer(s, inst, fragment);
    if (!isLoad) {
      transfer.store(s.get(inst.getSources(1)));
      return Words();
    }
    Words words = transfer.load();
    // A factor of f16 repeats to fill eight registers.
    while (words.size() < inst->getNumResults())
      words.append(Words(words));
    return words;
  });
}

static void selectProduct(Selector &s, ptx::Inst inst) {
  bool namesFactors = inst.getType(2) != ptx::Mod::None;
  ptx::Mod resultType = inst.getType(0),
           addendType = inst.getType(namesFactors ? 3 : 1);
  ptx::MatrixShape shape = inst.getModifiers().getShape();
  Product whole = {shape,
                   namesFactors ? inst.getType(1) : ptx::Mod::F16,
                   namesFactors ? inst.getType(2) : ptx::Mod::F16,
                   resultType == addendType ? resultType : ptx::Mod::F32,
                   s.get(inst.getSources(0)),
                   s.get(inst.getSources(1)),
                   s.get(inst.getSources(2))};
  if (!goTogether(shape, whole.typeA) ||
      ptx::getBitWidth(whole.typeA) != ptx::getBitWidth(whole.typeB))
    return s.fail(mismatch);
  whole.a.truncate(Fragment(Role::A, shape, whole.typeA).getNumWords());
  whole.b.truncate(Fragment(Role::B, shape, whole.typeB).getNumWords());
  if (isTransposed(shape)) {
    std::swap(whole.a, whole.b);
    std::swap(whole.typeA, whole.typeB);
    std::swap(whole.shape.m, whole.shape.n);
  }

  selectAligned(s, inst, [&] {
    whole.c = convertSums(s, whole.c, addendType, whole.sumType);
    Product tile = whole;
    tile.shape = {std::min(whole.shape.m, 16u), 8, shape.k};
    unsigned rows = whole.shape.m / tile.shape.m, columns = whole.shape.n / 8;
    Words sums;
    for (unsigned index = 0; index < rows * columns; ++index) {
      tile.a = getPart(whole.a, index / columns, rows);
      tile.b = getPart(whole.b, index % columns, columns);
      tile.c = getPart(whole.c, index, rows * columns);
      sums.append(emitProduct(s, inst, tile));
    }
    return convertSums(s, sums, whole.sumType, resultType);
  });
}

bool sass::selectWmma(Selector &s, ptx::Inst inst) {
  if (inst.is(ptx::Opcode::WmmaMma))
    selectProduct(s, inst);
  else if (inst.is(ptx::Opcode::WmmaLoad) || inst.is(ptx::Opcode::WmmaStore))
    selectTransfer(s, inst);
  else
    return false;
  return true;
}
