//===- Texture.cpp - Textures and surfaces --------------------------------===//
//
// An image has one level, so levels and gradients make no difference.
//
//===----------------------------------------------------------------------===//

#include "../Execution.h"

#include "llvm/Support/MathExtras.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using Edge = Texture::Edge;

using Position = std::array<int64_t, 3>;

/// The words of a lane's first two operands, and its handle apart from them.
namespace {
struct TextureOperands {
  TextureOperands(Execution &e, unsigned lane);

  llvm::SmallVector<uint32_t, 8> words;
  /// How many of the words come before the options.
  unsigned numCoordinates;
  uint32_t handle;
};
} // namespace

static uint32_t getLastOperand(Execution &e, unsigned lane) {
  return e.read(e.instruction.getSources().size() - 1)[lane];
}

TextureOperands::TextureOperands(Execution &e, unsigned lane) {
  for (unsigned slot = 0; slot + 1 < e.instruction.getSources().size(); ++slot)
    for (unsigned word = 0; word < e.instruction.getSourceWidth(slot); ++word)
      words.push_back(e.read(slot, word)[lane]);
  sass::Instruction plain = e.instruction;
  for (Mod &modifier : plain.modifiers)
    if (modifier == Mod::SCR || modifier == Mod::BINDLESS)
      modifier = Mod::None;
  numCoordinates = plain.getSourceWidth(0);
  if (!e.has(Mod::BINDLESS)) {
    handle = getLastOperand(e, lane);
    return;
  }
  bool comesFirst = plain.opcode == Opcode::TXD || plain.opcode == Opcode::TXQ;
  uint32_t *place = &words[comesFirst ? 0 : numCoordinates];
  handle = *place;
  words.erase(place);
}

static const Texture *findTexture(Execution &e, uint32_t handle) {
  uint32_t index = handle - 1;
  if (index < e.grid.launch.textures.size() &&
      e.grid.launch.textures[index].image.address)
    return &e.grid.launch.textures[index];
  e.fail("the handle names no texture or surface");
  return nullptr;
}

static bool isLayered(Mod geometry) {
  return geometry == Mod::ARRAY_1D || geometry == Mod::ARRAY_2D ||
         geometry == Mod::ARRAY_CUBE;
}

//===----------------------------------------------------------------------===//
// Textures
//===----------------------------------------------------------------------===//

/// Negative for the border.
static int64_t applyEdge(int64_t index, int64_t size, Edge edge) {
  switch (edge) {
  case Edge::Wrap:
    return llvm::mod(index, size);
  case Edge::Mirror:
    return std::min(llvm::mod(index, 2 * size),
                    llvm::mod(-1 - index, 2 * size));
  case Edge::Clamp:
    return std::clamp<int64_t>(index, 0, size - 1);
  case Edge::Border:
    break;
  }
  return index < size ? index : -1;
}

static uint32_t convertChannel(const Texture &texture, uint32_t bits) {
  const Image &image = texture.image;
  unsigned width = 8 * image.channelBytes;
  if (width == 32)
    return bits;
  if (image.channel == Image::Channel::Float)
    return narrow(widen(bits, f16), f32);
  bool isSigned = image.channel == Image::Channel::Signed;
  int32_t value = isSigned ? llvm::SignExtend32(bits, width) : int32_t(bits);
  if (texture.readsIntegers)
    return value;
  return narrow(
      std::max(value / double(llvm::maxUIntN(width - isSigned)), -1.0), f32);
}

static Texel fetch(Execution &e, unsigned lane, const Texture &texture,
                   Position position) {
  const Image &image = texture.image;
  for (auto [index, size, edge] :
       llvm::zip(position, image.size, texture.edges))
    index = applyEdge(index, size, edge);
  if (*llvm::min_element(position) < 0)
    return std::bit_cast<Texel>(texture.borderColor);
  const uint8_t *memory =
      e.access(Space::Global,
               image.getRowAddress(position[1], position[2]) +
                   position[0] * image.getTexelBytes(),
               image.getTexelBytes(), lane);
  Texel texel = {};
  for (unsigned channel = 0; channel < image.numChannels; ++channel) {
    uint32_t bits = 0;
    std::memcpy(&bits, memory + channel * image.channelBytes,
                image.channelBytes);
    texel[channel] = convertChannel(texture, bits);
  }
  return texel;
}

namespace {

/// A place among the texels: the corner below it, and how far it is past that.
struct Sample {
  Position corner = {};
  std::array<double, 3> fractions = {};
};

} // namespace

/// The face that a direction points at, and the place on it from 0 to 1.
static std::array<double, 3> projectOntoCube(std::array<double, 3> direction) {
  auto [x, y, z] = direction;
  double longest = std::max({std::abs(x), std::abs(y), std::abs(z)});
  auto onFace = [&](double s, double t, unsigned face) {
    return std::array{(s / longest + 1) / 2, (t / longest + 1) / 2,
                      double(face)};
  };
  if (std::abs(z) == longest)
    return z >= 0 ? onFace(x, -y, 4) : onFace(-x, -y, 5);
  if (std::abs(y) == longest)
    return y >= 0 ? onFace(x, z, 2) : onFace(x, -z, 3);
  return x >= 0 ? onFace(-z, -y, 0) : onFace(z, -y, 1);
}

static TexturePoint getPoint(Execution &e, const TextureOperands &operands) {
  TexturePoint point = {e.get(Field::Dimensions), {}};
  llvm::append_range(
      point.words,
      llvm::ArrayRef(operands.words).take_front(operands.numCoordinates));
  uint32_t offsets = 0;
  if (e.instruction.opcode != Opcode::TXD) {
    offsets = e.has(Mod::AOFFI)
                  ? operands.words[operands.numCoordinates + e.has(Mod::LL)]
                  : 0;
  } else if (e.has(Mod::AOFFI) || isLayered(point.geometry)) {
    uint32_t last = point.words.pop_back_val();
    offsets = e.has(Mod::AOFFI) ? last >> 16 : 0;
    if (isLayered(point.geometry))
      point.words.insert(point.words.begin(), last);
  }
  for (auto [axis, offset] : llvm::enumerate(point.offsets))
    offset = e.instruction.opcode == Opcode::TLD4
                 ? llvm::SignExtend32<6>(offsets >> 8 * axis)
                 : llvm::SignExtend32<4>(offsets >> 4 * axis);
  return point;
}

static Sample locate(Execution &e, const Texture &texture,
                     const TexturePoint &given) {
  Mod geometry = given.geometry;
  bool isCube = geometry == Mod::CUBE || geometry == Mod::ARRAY_CUBE;
  bool isExact = e.instruction.opcode == Opcode::TLD;
  bool isGather = e.instruction.opcode == Opcode::TLD4;
  unsigned first = isLayered(geometry), count = given.words.size() - first;
  std::array<double, 3> point = {};
  for (unsigned axis = 0; axis < count; ++axis) {
    uint32_t bits = given.words[first + axis];
    point[axis] = isExact                     ? double(int32_t(bits))
                  : std::isnan(asFloat(bits)) ? 0
                                              : asFloat(bits);
  }

  Sample sample;
  unsigned faces = isCube ? 6 : 1;
  if (first)
    sample.corner[2] =
        std::min(given.words[0] & 0xffff, texture.image.size[2] / faces - 1) *
        faces;
  if (isCube) {
    point = projectOntoCube(point);
    sample.corner[2] += int64_t(point[--count]);
  }
  for (unsigned axis = 0; axis < count; ++axis) {
    double x = point[axis];
    if (!isExact && (texture.hasNormalizedCoordinates || isCube))
      x *= texture.image.size[axis];
    // The weights have eight bits.
    if (!isExact && (texture.interpolates || isGather))
      x = std::round((x - 0.5) * 256) / 256;
    x = std::fmin(std::fmax(x, -0x1p32), 0x1p32);
    sample.corner[axis] = int64_t(std::floor(x)) + given.offsets[axis];
    sample.fractions[axis] = texture.interpolates ? x - std::floor(x) : 0;
  }
  return sample;
}

static Texel interpolate(Execution &e, unsigned lane, const Texture &texture,
                         const Sample &sample) {
  if (sample.fractions == std::array<double, 3>{})
    return fetch(e, lane, texture, sample.corner);
  std::array<double, 4> sums = {};
  for (unsigned corner = 0; corner < 8; ++corner) {
    Position position = sample.corner;
    double weight = 1;
    for (auto [axis, fraction] : llvm::enumerate(sample.fractions)) {
      position[axis] += corner >> axis & 1;
      weight *= corner >> axis & 1 ? fraction : 1 - fraction;
    }
    if (weight != 0)
      for (auto [sum, bits] :
           llvm::zip(sums, fetch(e, lane, texture, position)))
        sum += weight * asFloat(bits);
  }
  return {narrow(sums[0], f32), narrow(sums[1], f32), narrow(sums[2], f32),
          narrow(sums[3], f32)};
}

/// The channels that an instruction names, by number.
static llvm::SmallVector<unsigned, 4> getChannels(Mod names) {
  llvm::SmallVector<unsigned, 4> channels;
  for (char name : sass::stringifyMod(names))
    channels.push_back(llvm::StringRef("rgba").find(name));
  return channels;
}

static Texel gather(Execution &e, unsigned lane, const Texture &texture,
                    Position corner) {
  unsigned channel = getChannels(e.get(Field::Component)).front();
  auto get = [&](int dx, int dy) {
    return fetch(e, lane, texture,
                 {corner[0] + dx, corner[1] + dy, corner[2]})[channel];
  };
  return {get(0, 1), get(1, 1), get(1, 0), get(0, 0)};
}

static void writeTexels(Execution &e, const PerLane<Texel> &texels) {
  for (auto [index, channel] :
       llvm::enumerate(getChannels(e.get(Field::Channels))))
    e.write(mapLanes([&](unsigned lane) { return texels[lane][channel]; }),
            index / 2, index % 2);
  e.writePredicate(0, 2);
}

Texel sim::sampleTexture(Execution &e, unsigned lane, uint32_t handle,
                         const TexturePoint &point) {
  const Texture *found = findTexture(e, handle);
  if (!found)
    return {};
  Texture texture = *found;
  Opcode opcode = e.instruction.opcode;
  bool readsZeroOutside = opcode == Opcode::TLD && !e.has(Mod::CL);
  if (readsZeroOutside)
    texture.borderColor = {};
  for (Edge &edge : texture.edges) {
    if (readsZeroOutside)
      edge = Edge::Border;
    else if (!texture.hasNormalizedCoordinates && edge != Edge::Border)
      edge = Edge::Clamp;
  }
  Sample sample = locate(e, texture, point);
  return opcode == Opcode::TLD4 ? gather(e, lane, texture, sample.corner)
                                : interpolate(e, lane, texture, sample);
}

static void readTexture(Execution &e) {
  if (e.has(Mod::DC) || e.has(Mod::MS))
    return e.fail("the simulator has no depth or multisample textures");
  PerLane<Texel> texels = {};
  for (unsigned lane : EachLane{e.lanes}) {
    TextureOperands operands(e, lane);
    texels[lane] =
        sampleTexture(e, lane, operands.handle, getPoint(e, operands));
  }
  writeTexels(e, texels);
}

static void querySize(Execution &e) {
  if (!e.has(Mod::DIMENSION))
    return e.fail("the simulator knows only the size of a texture");
  PerLane<Texel> sizes = {};
  for (unsigned lane : EachLane{e.lanes})
    if (const Texture *texture =
            findTexture(e, TextureOperands(e, lane).handle)) {
      auto [width, height, depth] = texture->image.size;
      sizes[lane] = {width, height, depth, /*levels=*/1};
    }
  writeTexels(e, sizes);
}

//===----------------------------------------------------------------------===//
// Surfaces
//===----------------------------------------------------------------------===//

/// Null if the access is out of range and is to be ignored.
static uint8_t *locateInSurface(Execution &e, unsigned lane, const Image &image,
                                unsigned size) {
  unsigned count = e.instruction.getSourceWidth(0);
  Position position = {};
  for (unsigned word = 0; word < count; ++word) {
    bool isLayer = word + 1 == count && isLayered(e.get(Field::Dimensions));
    position[isLayer ? 2 : word] = int32_t(e.read(0, word)[lane]);
  }
  if (e.has(Mod::TEXELS) || e.get(Field::Channels) != Mod::None)
    position[0] *= size;
  Position last = {int64_t(image.size[0]) * image.getTexelBytes() - size,
                   image.size[1] - 1, image.size[2] - 1};
  Position nearest = position;
  for (auto [index, limit] : llvm::zip(nearest, last))
    index = std::max<int64_t>(std::min(index, limit), 0);
  if (nearest != position && e.has(Mod::TRAP))
    e.fail(lane, "out-of-bounds access to a surface");
  if (nearest != position && e.has(Mod::IGN))
    return nullptr;
  return e.access(Space::Global,
                  image.getRowAddress(nearest[1], nearest[2]) + nearest[0],
                  size, lane);
}

static const Image *findSurface(Execution &e, unsigned lane) {
  const Texture *surface = findTexture(e, getLastOperand(e, lane));
  return surface ? &surface->image : nullptr;
}

static void loadFromSurface(Execution &e) {
  static constexpr std::array<uint8_t, 16> zeros = {};
  e.writeLoaded(e.get(Field::Size), [&](unsigned lane, unsigned size) {
    const Image *image = findSurface(e, lane);
    const uint8_t *memory =
        image ? locateInSurface(e, lane, *image, size) : nullptr;
    return memory ? memory : zeros.data();
  });
}

static void updateSurface(Execution &e) {
  bool reduces = e.get(Field::Operation) != Mod::None;
  LaneBytes data = e.readBytes(1);
  for (unsigned lane : EachLane{e.lanes}) {
    const Image *image = findSurface(e, lane);
    if (!image)
      return;
    Mod type = e.get(reduces ? Field::Type : Field::Size);
    bool isSigned = image->channel == Image::Channel::Signed;
    if (type == Mod::SD32)
      type = isSigned ? Mod::S32 : Mod::U32;
    else if (type == Mod::SD64)
      type = isSigned ? Mod::S64 : Mod::U64;
    if (uint8_t *memory = locateInSurface(e, lane, *image, getNumBytes(type)))
      reduce(reduces ? e.get(Field::Operation) : Mod::EXCH, type, memory,
             data[lane].data());
  }
  e.grid.noteProgress();
}

static void storeTexel(Execution &e) {
  LaneBytes data = e.readBytes(1);
  for (unsigned lane : EachLane{e.lanes}) {
    const Image *image = findSurface(e, lane);
    if (!image)
      return;
    unsigned size = image->getTexelBytes();
    if (image->channelBytes != 4 || size > 4 * e.instruction.getSourceWidth(1))
      return e.fail(
          "the simulator stores only whole texels of 32-bit channels");
    if (uint8_t *memory = locateInSurface(e, lane, *image, size))
      std::memcpy(memory, data[lane].data(), size);
  }
  e.grid.noteProgress();
}

Semantics sim::findTextureSemantics(Opcode opcode) {
  switch (opcode) {
  case Opcode::TEX:
  case Opcode::TLD:
  case Opcode::TLD4:
  case Opcode::TXD:
    return readTexture;
  case Opcode::TXQ:
    return querySize;
  case Opcode::SULD:
  case Opcode::SULD_BINDLESS:
    return loadFromSurface;
  case Opcode::SUST:
  case Opcode::SUST_BINDLESS:
  case Opcode::SURED:
  case Opcode::SURED_BINDLESS:
    return updateSurface;
  case Opcode::SUST_P:
  case Opcode::SUST_P_BINDLESS:
    return storeTexel;
  default:
    return nullptr;
  }
}
