//===- Tensor.cpp - Matrix multiplication and its data --------------------===//
//
// A dot product is summed in f64 and rounded once. The GPU keeps fewer bits, so
// float results agree with it only within a tolerance.
//
//===----------------------------------------------------------------------===//

#include "../Execution.h"

#include "llvm/Support/MathExtras.h"

using namespace ptxopt;
using namespace ptxopt::sim;

namespace {

/// How the elements of a matrix lie in bits.
struct Element {
  /// With no type, single bits.
  explicit Element(Mod type)
      : type(type), bits(type == Mod::None ? 1 : 8 * getNumBytes(type)),
        isInteger(
            llvm::is_contained({Mod::None, Mod::U8, Mod::S8, Mod::S32}, type)),
        isSigned(isSignedType(type)), format(getFloatFormat(type)) {}

  double decode(uint64_t value) const {
    if (isInteger)
      return isSigned ? llvm::SignExtend64(value, bits)
                      : int64_t(value & llvm::maxUIntN(bits));
    return bits == 64
               ? asDouble(value)
               : widen(uint32_t(value) >> (bits - format.getWidth()), format);
  }
  uint64_t encode(double value, bool saturates) const {
    if (isInteger)
      return uint32_t(int64_t(
          saturates ? std::clamp<double>(value, INT32_MIN, INT32_MAX) : value));
    return bits == 64 ? getBits(value)
                      : narrow(value, format,
                               bits == 32 ? Rounding::Zero : Rounding::Nearest);
  }

  Mod type;
  unsigned bits;
  bool isInteger, isSigned;
  FloatFormat format;
};

struct Matrix {
  Matrix(unsigned rows, unsigned columns)
      : rows(rows), columns(columns), values(size_t(rows) * columns) {}
  double &at(unsigned row, unsigned column) {
    return values[row * columns + column];
  }

  unsigned rows, columns;
  std::vector<double> values;
};

/// The element types of `a * b + c`.
struct Types {
  Element a, b, c;
};

} // namespace

static Types getTypes(Execution &e) {
  if (e.instruction.opcode == Opcode::DMMA)
    return {Element(Mod::F64), Element(Mod::F64), Element(Mod::F64)};
  Mod both = e.get(Field::SourceType), sum = e.get(Field::DestType);
  return {Element(both == Mod::None ? e.get(Field::TypeA) : both),
          Element(both == Mod::None ? e.get(Field::TypeB) : both),
          Element(sum == Mod::None ? Mod::S32 : sum)};
}

/// Calls `visit(value, lane, bit)` for each element and the place that holds
/// it. A quad of lanes holds a row, each lane `run` elements in a row; the
/// registers go down the groups of eight rows, and then along them.
template <typename Visit>
static void forEachFragment(Matrix &matrix, unsigned bits, unsigned run,
                            Visit visit) {
  unsigned groups = matrix.rows / 8;
  for (unsigned row = 0; row < matrix.rows; ++row)
    for (unsigned column = 0; column < matrix.columns; ++column) {
      unsigned piece = column / (4 * run) * groups + row / 8;
      visit(matrix.at(row, column), row % 8 * 4 + column / run % 4,
            (piece * run + column % run) * bits);
    }
}

static Matrix readFragments(Execution &e, unsigned slot, unsigned rows,
                            const Element &element, unsigned run) {
  std::vector<Words> words;
  for (unsigned word = 0, width = e.instruction.getSourceWidth(slot);
       word < width; ++word)
    words.push_back(e.read(slot, word));
  Matrix matrix(rows, words.size() * 32 * warpSize / element.bits / rows);
  forEachFragment(
      matrix, element.bits, run,
      [&](double &value, unsigned lane, unsigned bit) {
        uint64_t high = element.bits == 64 ? words[bit / 32 + 1][lane] : 0;
        value = element.decode(high << 32 | words[bit / 32][lane] >> bit % 32);
      });
  return matrix;
}

static Matrix readFactor(Execution &e, unsigned slot, unsigned rows,
                         const Element &element) {
  return readFragments(e, slot, rows, element, std::max(32 / element.bits, 1U));
}

/// Spreads a sparse A over twice its columns. Each four bits of the metadata
/// place two elements among four, or with tf32 one among two.
static Matrix expand(Execution &e, Matrix packed, const Element &element) {
  std::optional<unsigned> slot = e.instruction.getInfo().findSource("metadata");
  if (!slot)
    return packed;
  Words metadata = e.read(*slot);
  unsigned kept = element.bits == 32 ? 1 : 2;
  unsigned firstLane = e.getImmediate(*slot + 1) * (packed.columns / kept / 4);
  Matrix full(packed.rows, 2 * packed.columns);
  for (unsigned row = 0; row < packed.rows; ++row)
    for (unsigned column = 0; column < packed.columns; ++column) {
      unsigned group = column / kept, lower = row / 8;
      unsigned lane = element.bits == 8 ? group / 8 * 2 + lower : group / 4;
      unsigned nibble = element.bits == 8 ? group % 8 : 4 * lower + group % 4;
      uint32_t word = metadata[row % 8 * 4 + (firstLane + lane) % 4];
      unsigned place = word >> (4 * nibble + 2 * (column % kept)) & 3;
      full.at(row, (4 * group + place) * kept / 2) = packed.at(row, column);
    }
  return full;
}

static constexpr unsigned accumulatorRun = 2;

/// Writes `a * b + c`, given `b` transposed.
static void multiply(Execution &e, Matrix a, Matrix b, Matrix c,
                     const Element &result) {
  double sign = e.has(Mod::NEG_A) != e.has(Mod::NEG_B) ? -1 : 1;
  Rounding rounding = e.getRounding();
  for (unsigned row = 0; row < c.rows; ++row)
    for (unsigned column = 0; column < c.columns; ++column) {
      double sum = c.at(row, column);
      for (unsigned k = 0; k < a.columns; ++k)
        sum =
            result.bits == 64
                ? fusedMultiplyAdd(a.at(row, k), b.at(column, k), sum, rounding)
                : sum + sign * a.at(row, k) * b.at(column, k);
      c.at(row, column) = sum;
    }

  std::vector<Words> words(e.instruction.getDestWidth(0));
  bool saturates = e.has(Mod::SAT);
  forEachFragment(c, result.bits, accumulatorRun,
                  [&](double value, unsigned lane, unsigned bit) {
                    uint64_t bits = result.encode(value, saturates);
                    words[bit / 32][lane] |= bits << bit % 32;
                    if (result.bits == 64)
                      words[bit / 32 + 1][lane] = bits >> 32;
                  });
  for (unsigned word = 0; word < words.size(); ++word)
    e.write(words[word], 0, word);
}

static void requireWholeWarp(Execution &e) {
  e.requireConverged();
  if (e.lanes != allLanes)
    e.fail("the instruction needs all 32 lanes");
}

static void multiplyInWarp(Execution &e) {
  requireWholeWarp(e);
  constexpr unsigned columns = 8;
  Types types = getTypes(e);
  unsigned rows =
      e.instruction.getDestWidth(0) * 32 * warpSize / types.c.bits / columns;
  multiply(e, expand(e, readFactor(e, 0, rows, types.a), types.a),
           readFactor(e, 1, columns, types.b),
           readFragments(e, 2, rows, types.c, accumulatorRun), types.c);
}

/// Rows of the matrix that a descriptor names.
static Matrix readShared(Execution &e, uint64_t descriptor, unsigned firstRow,
                         unsigned rows, unsigned depth, const Element &element,
                         bool isTransposed) {
  auto getField = [&](unsigned start) {
    return uint32_t(descriptor >> start & 0x3fff) * 16;
  };
  uint32_t start = getField(0), leading = getField(16), stride = getField(32);
  unsigned mode = descriptor >> 62, span = mode ? 256 >> mode : 16;
  uint32_t phase = (descriptor >> 49 & 7) * 128;
  unsigned size = llvm::divideCeil(element.bits, 8);
  // The steps to the next `span` bytes, and to the next eight such lines.
  uint32_t along = isTransposed && !mode ? stride : leading;
  uint32_t across = isTransposed && !mode ? leading : stride;

  Matrix matrix(rows, depth);
  // ptxas -O0 closes a group with a multiplication of reserved memory.
  if (descriptor == 0)
    return matrix;
  for (unsigned row = 0; row < rows; ++row)
    for (unsigned k = 0; k < matrix.columns; ++k) {
      unsigned line = isTransposed ? k : firstRow + row;
      unsigned bit = (isTransposed ? firstRow + row : k) * element.bits,
               byte = bit / 8;
      uint32_t address = start + line / 8 * across + line % 8 * span +
                         byte / span * along + byte % span;
      address = swizzle(address - phase, span) + phase;
      uint32_t bits = 0;
      std::memcpy(&bits,
                  e.access(Space::Shared,
                           e.warp.block.rank << windowBits | address, size, 0),
                  size);
      matrix.at(row, k) = element.decode(bits >> bit % 8);
    }
  return matrix;
}

/// Each of the four warps computes its own 16 rows.
static void multiplyInWarpgroup(Execution &e) {
  requireWholeWarp(e);
  constexpr unsigned rows = 16;
  Types types = getTypes(e);
  auto getDescriptor = [&](unsigned word) {
    return llvm::Make_64(e.read(1, word + 1)[0], e.read(1, word)[0]);
  };
  Matrix c = readFragments(e, 2, rows, types.c, accumulatorRun);
  if (!e.test(3))
    llvm::fill(c.values, 0);
  Matrix a =
      e.getSource(0).isNone()
          ? readShared(e, getDescriptor(0), e.warp.index % 4 * rows, rows,
                       256 / types.a.bits, types.a, e.has(Mod::TNSP_A))
          : readFactor(e, 0, rows, types.a);
  a = expand(e, std::move(a), types.a);
  Matrix b = readShared(e, getDescriptor(2), 0, c.columns, a.columns, types.b,
                        e.has(Mod::TNSP_B));
  multiply(e, std::move(a), std::move(b), std::move(c), types.c);
  if (e.has(Mod::GSB0)) {
    e.warp.hazards.commitWarpgroup();
    ++e.warp.numProductGroups;
  }
}

/// A group is over only once all four warps have run it: one thread may then
/// free its operands in shared memory for all of them.
static void waitForProducts(Execution &e) {
  uint32_t pending = e.getImmediate(0);
  for (const Warp &other : e.warp.block.warps)
    if (other.index / 4 == e.warp.index / 4 && other.paths.getLiveLanes() &&
        other.numProductGroups + pending < e.warp.numProductGroups) {
      e.warp.paths.getCurrent().pc = e.address;
      return;
    }
  e.warp.hazards.wait(HazardChecker::warpgroupScoreboard, pending);
}

//===----------------------------------------------------------------------===//
// 8x8 matrices of halves
//===----------------------------------------------------------------------===//

/// A register of the warp is such a matrix, row after row.
using Tile = std::array<std::array<uint16_t, 8>, 8>;

static Words transpose(const Words &words) {
  Tile tile = std::bit_cast<Tile>(words);
  for (unsigned row = 0; row < tile.size(); ++row)
    for (unsigned column = 0; column < row; ++column)
      std::swap(tile[row][column], tile[column][row]);
  return std::bit_cast<Words>(tile);
}

static void moveTiles(Execution &e) {
  requireWholeWarp(e);
  DoubleWords addresses = e.readAddress(Space::Shared);
  bool loads = e.instruction.opcode == Opcode::LDSM;
  auto arrange = [&](const Words &words) {
    return e.has(Mod::MT88) ? transpose(words) : words;
  };
  unsigned count = e.has(Mod::X4) ? 4 : e.has(Mod::X2) ? 2 : 1;
  for (unsigned word = 0; word < count; ++word) {
    Words words = loads ? Words{} : arrange(e.read(3, word));
    for (unsigned row = 0; row < 8; ++row) {
      unsigned lane = 8 * word + row;
      void *memory = e.access(Space::Shared, addresses[lane], 16, lane);
      void *registers = &words[4 * row];
      std::memcpy(loads ? registers : memory, loads ? memory : registers, 16);
    }
    if (loads)
      e.write(arrange(words), 0, word);
  }
}

Semantics sim::findTensorSemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::HMMA:
  case Opcode::IMMA:
  case Opcode::BMMA:
  case Opcode::DMMA:
  case Opcode::HMMA_SP:
  case Opcode::IMMA_SP:
    return multiplyInWarp;
  case Opcode::HGMMA:
  case Opcode::QGMMA:
  case Opcode::IGMMA:
  case Opcode::BGMMA:
  case Opcode::HGMMA_SP:
  case Opcode::QGMMA_SP:
  case Opcode::IGMMA_SP:
    return multiplyInWarpgroup;
  case Opcode::WARPGROUP_ARRIVE:
    return [](Execution &e) {
      requireWholeWarp(e);
      e.warp.hazards.fenceWarpgroup();
    };
  case Opcode::WARPGROUP_DEPBAR:
    return waitForProducts;
  case Opcode::LDSM:
  case Opcode::STSM:
    return moveTiles;
  case Opcode::MOVM:
    return [](Execution &e) {
      requireWholeWarp(e);
      e.write(transpose(e.read(0)));
    };
  default:
    return nullptr;
  }
}
