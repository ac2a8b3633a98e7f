//===- Texture.cpp - Selection of textures and surfaces -------------------===//
//
// The low word of an object is the index of its descriptors. The order of the
// operands, the driver's tables, and the names and arguments of its functions
// for what `TXD` cannot do, were read from ptxas's output.
//
//===----------------------------------------------------------------------===//

#include "Collective.h"
#include "FloatBuilder.h"
#include "Memory.h"
#include "PtxOpt/Target/Cubin/Cubin.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {

class TextureSelector {
public:
  TextureSelector(Selector &s, ptx::Inst inst)
      : s(s), inst(inst), geometry(carry(inst, ptx::Field::Geometry)),
        hasSampler(s.getLayout().hasSeparateSamplers() &&
                   (inst.is(ptx::Opcode::Tex) || inst.is(ptx::Opcode::Tld4))),
        isBindless(s.has(Opcode::TEX, Mod::BINDLESS)) {}

  /// Whether the lists of operands are as long as the geometry asks.
  bool hasEnoughOperands();
  Words selectSample();
  Words selectQuery();
  Words selectKindTest();
  Words selectSurfaceAccess();

private:
  /// RZ stands for no operand here, and not for zeros.
  Source inRegisters(ArrayRef<Source> words) {
    return words.empty() ? imm(0) : toTuple(s, words);
  }
  Source getHandle(bool isPair);
  /// With the handle in front of operand `handleSlot`, if it is bindless.
  InstSpec getTextureAccess(Opcode opcode, SmallVector<Mod> modifiers,
                            SmallVector<Words, 2> operands,
                            unsigned handleSlot);
  unsigned getNumDimensions() const;
  bool isLayered() const {
    return geometry == Mod::ARRAY_1D || geometry == Mod::ARRAY_2D ||
           geometry == Mod::ARRAY_CUBE;
  }
  Words getCoordinates();
  Words getOptions(unsigned firstSlot, unsigned bitsPerOffset);
  bool addSecondDimension(Words &coordinates);
  Words read(InstSpec spec, unsigned channels);
  InstSpec getSample();
  InstSpec getGradientSample();
  Words callSampler();
  Words lookUpProperty();

  Selector &s;
  ptx::Inst inst;
  Mod geometry;
  /// Whether the high word of the handle names a sampler.
  bool hasSampler;
  /// Whether the handle goes in a general register.
  bool isBindless;
};

/// A table in global memory, in which the driver has a record for each handle.
struct DescriptorTable {
  /// Where bank 0 has its address.
  uint32_t pointer;
  StringRef recordSize;
  /// What each word of a record holds.
  ArrayRef<ptx::Mod> properties;
};

} // namespace

/// Without derivatives, a level below any bias picks the base level.
static constexpr float baseLevel = -32;

Source TextureSelector::getHandle(bool isPair) {
  Words words = getPointer(s, inst, 0);
  if (isBindless && hasSampler)
    s.fail("separate samplers are not supported on " + s.getTarget().name);
  if (isBindless)
    return s.toRegister(words[0]);
  if (!hasSampler)
    words[1] = imm(0);
  return s.tuple(ArrayRef(words).take_front(isPair ? 2 : 1),
                 RegisterFile::Uniform);
}

InstSpec TextureSelector::getTextureAccess(Opcode opcode,
                                           SmallVector<Mod> modifiers,
                                           SmallVector<Words, 2> operands,
                                           unsigned handleSlot) {
  if (isBindless) {
    modifiers.push_back(Mod::BINDLESS);
    operands[handleSlot].insert(operands[handleSlot].begin(), getHandle(false));
  }
  SmallVector<Source, 3> sources;
  for (const Words &words : operands)
    sources.push_back(inRegisters(words));
  InstSpec spec(opcode, modifiers, sources);
  spec.sources.back() = isBindless ? Source() : getHandle(/*isPair=*/true);
  return spec;
}

unsigned TextureSelector::getNumDimensions() const {
  if (geometry == Mod::DIM1D || geometry == Mod::ARRAY_1D)
    return 1;
  return geometry == Mod::DIM2D || geometry == Mod::ARRAY_2D ? 2 : 3;
}

bool TextureSelector::hasEnoughOperands() {
  if (geometry == Mod::None)
    return true;
  bool hasSample = inst.has(ptx::Mod::N2dms) || inst.has(ptx::Mod::A2dms);
  unsigned dimensions = getNumDimensions();
  auto isAbsentOrWhole = [&](unsigned slot) {
    return !inst.getSource(slot) || inst.getSources(slot).size() >= dimensions;
  };
  if (inst.getSources(1).size() < hasSample + isLayered() + dimensions)
    return false;
  if (inst.is(ptx::Opcode::Tex))
    return isAbsentOrWhole(3) && isAbsentOrWhole(4) && isAbsentOrWhole(5);
  return !inst.is(ptx::Opcode::Tld4) || isAbsentOrWhole(2);
}

/// The layer, which has 16 bits, and then a coordinate for each dimension.
Words TextureSelector::getCoordinates() {
  bool hasSample = inst.has(ptx::Mod::N2dms) || inst.has(ptx::Mod::A2dms);
  Words words = s.get(
      inst.getSources(1).slice(hasSample, isLayered() + getNumDimensions()));
  if (isLayered())
    words[0] = s.min(words[0], imm(0xffff), /*isSigned=*/false);
  if (geometry != Mod::CUBE && geometry != Mod::ARRAY_CUBE)
    return words;
  // The unit wants the direction's point on the cube.
  FloatBuilder math(s);
  auto direction = MutableArrayRef(words).take_back(3);
  Real longest = Real{{direction[0]}}.abs();
  for (const Source &component : direction.drop_front())
    longest = math.pick(/*isMinimum=*/false, longest, Real{{component}}.abs());
  Real scale = math.approximate(Mod::RCP, longest);
  for (Source &component : direction)
    component = math.mul({{component}}, scale).words[0];
  return words;
}

/// The offsets in `firstSlot`, as one word, and the depth that follows them.
Words TextureSelector::getOptions(unsigned firstSlot, unsigned bitsPerOffset) {
  Words options, offsets = s.get(inst.getSources(firstSlot));
  if (!offsets.empty()) {
    Source packed = imm(0);
    for (unsigned index = 0; index < getNumDimensions(); ++index) {
      Source offset =
          s.extend(offsets[index], std::min(bitsPerOffset, 6u), false);
      packed = s.bitOr(packed, s.shiftLeft(offset, imm(index * bitsPerOffset)));
    }
    options.push_back(packed);
  }
  options.append(s.get(inst.getSources(firstSlot + 1)));
  return options;
}

/// A sampled texture of one dimension is the first row of one with two, unless
/// samplers are separate.
bool TextureSelector::addSecondDimension(Words &coordinates) {
  if (geometry != Mod::DIM1D || hasSampler)
    return false;
  geometry = Mod::DIM2D;
  coordinates.push_back(imm(0));
  return true;
}

/// Gives four words, of which only those in the mask `channels` are read, and
/// then whether the texels are resident, if `spec` asks.
Words TextureSelector::read(InstSpec spec, unsigned channels) {
  static constexpr Mod names[] = {
      Mod::R,  Mod::G,  Mod::RG,  Mod::B,  Mod::RB,  Mod::GB,  Mod::RGB, Mod::A,
      Mod::RA, Mod::GA, Mod::RGA, Mod::BA, Mod::RBA, Mod::GBA, Mod::RGBA};
  spec.instruction.set(Field::Channels, names[channels - 1]);
  spec.addDest(0);
  if (llvm::popcount(channels) > 2)
    spec.addDest(1);
  Inst access = s.emit(spec);
  auto result = access->result_begin();
  Words words(4, imm(0));
  for (unsigned channel = 0; channel < 4; ++channel)
    if (channels >> channel & 1)
      words[channel] = *result++;
  if (result != access->result_end())
    words.push_back(~Source(*result));
  return words;
}

InstSpec TextureSelector::getSample() {
  bool isGather = inst.is(ptx::Opcode::Tld4);
  unsigned offsetSlot = isGather ? 2 : 5;
  Words coordinates = getCoordinates();
  Words options = getOptions(offsetSlot, isGather ? 8 : 4);
  SmallVector<Mod> modifiers = {
      modIf(!!inst.getSource(offsetSlot), Mod::AOFFI),
      modIf(!!inst.getSource(offsetSlot + 1), Mod::DC)};
  Opcode opcode = Opcode::TEX;
  if (isGather) {
    opcode = Opcode::TLD4;
    modifiers.push_back(translate(*inst.getModifiers().begin()));
  } else {
    Words level = s.get(inst.getSources(2));
    if (inst.getType(1) == ptx::Mod::S32) {
      opcode = Opcode::TLD;
      modifiers.push_back(modIf(!level.empty(), Mod::CL));
    } else {
      if (level.empty())
        level = f32(baseLevel).words;
      addSecondDimension(coordinates);
    }
    modifiers.push_back(level.empty() ? Mod::LZ : Mod::LL);
    options.insert(options.begin(), level.begin(), level.end());
    if (inst.has(ptx::Mod::N2dms) || inst.has(ptx::Mod::A2dms)) {
      modifiers.push_back(Mod::MS);
      options.push_back(s.getWord(inst.getSource(1)));
    }
  }
  modifiers.push_back(geometry);
  return getTextureAccess(opcode, modifiers, {coordinates, options}, 1);
}

InstSpec TextureSelector::getGradientSample() {
  Words coordinates = getCoordinates(), offsets = getOptions(5, 4), gradients;
  for (unsigned index = 0; index < getNumDimensions(); ++index)
    for (unsigned slot : {3, 4})
      gradients.push_back(s.getWord(inst.getSources(slot)[index]));
  if (addSecondDimension(coordinates))
    gradients.append(2, imm(0));
  if (isLayered())
    std::rotate(coordinates.begin(), coordinates.begin() + 1,
                coordinates.end());
  else if (!offsets.empty())
    coordinates.push_back(imm(0));
  if (!offsets.empty())
    coordinates.back() = s.permute(coordinates.back(), offsets[0], 0x5410);
  return getTextureAccess(Opcode::TXD,
                          {geometry, modIf(!offsets.empty(), Mod::AOFFI)},
                          {coordinates, gradients}, 0);
}

/// It takes the handle and the depth, and then the coordinates, each gradient
/// and the offsets, in four words each. A sampler displaces the depth to the
/// end. It gives the residency and the texel.
Words TextureSelector::callSampler() {
  bool isHalf = translate(inst.getType()) == Mod::F16;
  bool asksResidency = !inst.getDest(1).empty();
  std::string name =
      llvm::formatv("{0}{1}{2}_v4_{3}_{4}{5}{6}{7}",
                    cubin::gradientSamplerPrefix, asksResidency ? "pred_" : "",
                    ptx::getKeyword(inst.get(ptx::Field::Geometry)),
                    isHalf ? "f16" : ptx::getKeyword(inst.getType()),
                    ptx::getKeyword(inst.getType(1)),
                    hasSampler ? "_texmode_independent" : "",
                    inst.getSource(5) ? "_offset" : "",
                    inst.getSource(6) ? "_depth_compare" : "");
  Words arguments = getPointer(s, inst, 0);
  SmallVector<unsigned> slots = {1, 3, 4, 5};
  if (hasSampler) {
    arguments = {arguments[0], imm(getKindBit(ptx::Mod::Texref)), arguments[1],
                 imm(getKindBit(ptx::Mod::Samplerref))};
    slots.push_back(6);
  } else {
    arguments.append(s.get(inst.getSources(6)));
  }
  for (unsigned slot : slots) {
    arguments.resize(llvm::alignTo(arguments.size(), 4));
    arguments.append(s.get(inst.getSources(slot).take_front(4)));
  }
  Words results = emitCall(s, s.getRequests().getDriverFunction(name), {},
                           std::move(arguments), isHalf ? 3 : 5);
  Words words = splitElements(s, ArrayRef(results).drop_front(),
                              ptx::getBitWidth(inst.getType()), 4);
  if (asksResidency)
    words.push_back(s.compare(Mod::NE, results[0], imm(0), false));
  return words;
}

Words TextureSelector::selectSample() {
  bool hasGradients = inst.has(ptx::Mod::Grad);
  if (hasGradients && (getNumDimensions() == 3 || inst.getSource(6)))
    return callSampler();
  bool isHalf = translate(inst.getType()) == Mod::F16;
  unsigned channels = isHalf ? 0xf : 0;
  for (auto [channel, result] : llvm::enumerate(inst.getDest(0)))
    channels |= unsigned(!result.use_empty()) << channel;
  InstSpec sample = hasGradients ? getGradientSample() : getSample();
  if (!inst.getDest(1).empty())
    sample.addDest(2);
  Words words = read(sample, std::max(channels, 1u));
  if (!isHalf)
    return words;
  Words halves;
  bool isPacked = ptx::isPacked(inst.getType());
  for (unsigned channel = 0; channel < 4; channel += isPacked ? 2 : 1)
    halves.push_back(
        s.compute(Opcode::F2FP, {Mod::F16, Mod::F32, Mod::PACK_AB},
                  {isPacked ? words[channel + 1] : imm(0), words[channel]}));
  halves.append(words.begin() + 4, words.end());
  return halves;
}

static DescriptorTable findTable(ptx::Inst query, const DriverBank &bank0,
                                 bool hasSeparateSamplers) {
  using enum ptx::Mod;
  static constexpr ptx::Mod surface[] = {
      Width,        Height,       Depth, ChannelDataType,
      ChannelOrder, MemoryLayout, None,  ArraySize};
  static constexpr ptx::Mod unified[] = {
      Width,           Height,       Depth,      AddrMode0,
      AddrMode1,       AddrMode2,    FilterMode, NormalizedCoords,
      ChannelDataType, ChannelOrder, ArraySize,  NumMipmapLevels,
      NumSamples};
  static constexpr ptx::Mod texture[] = {
      Width,           Height,       Depth,     NormalizedCoords,
      ChannelDataType, ChannelOrder, ArraySize, NumMipmapLevels,
      NumSamples};
  static constexpr ptx::Mod sampler[] = {AddrMode0, AddrMode1, AddrMode2,
                                         FilterMode, ForceUnnormalizedCoords};
  if (query.is(ptx::Opcode::Suq))
    return {bank0.surfaceTable, ".nv.surfrefDescSize", surface};
  if (!hasSeparateSamplers)
    return {bank0.textureTable, ".nv.unified.texrefDescSize", unified};
  if (llvm::is_contained(sampler, *query.getModifiers().begin()))
    return {bank0.samplerTable, ".nv.independent.samplerrefDescSize", sampler};
  return {bank0.textureTable, ".nv.independent.texrefDescSize", texture};
}

Words TextureSelector::lookUpProperty() {
  DescriptorTable table =
      findTable(inst, s.getTarget().bank0, s.getLayout().hasSeparateSamplers());
  const ptx::Mod *property =
      llvm::find(table.properties, *inst.getModifiers().begin());
  // Only a separate sampler can force unnormalized coordinates.
  if (property == table.properties.end())
    return {imm(0)};
  Source size = getLinkedAddress(
      s, s.getRequests().getDriverConstant(table.recordSize))[0];
  Source index = s.get(inst.getSource(0))[0];
  if (!table.pointer)
    s.fail("separate samplers are not supported on " + s.getTarget().name);
  // The bits above name a sampler.
  if (isBindless)
    index = s.extend(index, 20, /*isSigned=*/false);
  Words record =
      s.mulWide(index, size, /*isSigned=*/false,
                getConstantWords(Operand::constant(0, table.pointer), 2));
  return {loadWord(s, {Space::Global, toTuple(s, record),
                       int32_t(4 * (property - table.properties.begin()))})};
}

Words TextureSelector::selectQuery() {
  static constexpr ptx::Mod sizes[] = {ptx::Mod::Width, ptx::Mod::Height,
                                       ptx::Mod::Depth};
  unsigned channel =
      llvm::find_if(sizes, [&](ptx::Mod size) { return inst.has(size); }) -
      sizes;
  if (channel == std::size(sizes))
    return lookUpProperty();
  Source level =
      inst.has(ptx::Mod::Level) ? s.getWord(inst.getSource(1)) : imm(0);
  return {
      read(getTextureAccess(Opcode::TXQ, {Mod::DIMENSION}, {Words{level}}, 0),
           1 << channel)[channel]};
}

Words TextureSelector::selectKindTest() {
  Source bit = s.bitAnd(s.get(inst.getSource(0))[1],
                        imm(getKindBit(*inst.getModifiers().begin())));
  return {s.compare(Mod::NE, bit, imm(0), false)};
}

Words TextureSelector::selectSurfaceAccess() {
  // Here the layer comes last.
  Words coordinates =
      s.get(inst.getSources(1).take_front(isLayered() + getNumDimensions()));
  std::rotate(coordinates.begin(), coordinates.begin() + isLayered(),
              coordinates.end());
  Source place = inRegisters(coordinates), handle = getHandle(false);
  Mod outOfRange = inst.has(ptx::Mod::Trap)
                       ? Mod::TRAP
                       : modIf(inst.has(ptx::Mod::Zero), Mod::IGN);
  bool isFormatted = inst.has(ptx::Mod::P);
  if (inst.is(ptx::Opcode::Sured)) {
    Mod type = translate(inst.getType());
    if (isFormatted && (inst.has(ptx::Mod::Min) || inst.has(ptx::Mod::Max)))
      type = type == Mod::U64 ? Mod::SD64 : Mod::SD32;
    s.emit({isBindless ? Opcode::SURED_BINDLESS : Opcode::SURED,
            {geometry, outOfRange, Mod::STRONG_SYS,
             carry(inst, ptx::Field::Reduction), type,
             modIf(isFormatted, Mod::TEXELS)},
            {place, inRegisters(s.get(inst.getSource(2))), handle}});
    return {};
  }
  unsigned bits = ptx::getBitWidth(inst.getType());
  bool skipsL1 = inst.has(ptx::Mod::Cg) || inst.has(ptx::Mod::Cv) ||
                 inst.has(ptx::Mod::Wt);
  static constexpr Mod channels[] = {Mod::R, Mod::RG, Mod::RGBA};
  Mod modifiers[] = {geometry, outOfRange,
                     skipsL1 ? Mod::STRONG_SYS : Mod::STRONG_SM,
                     isFormatted ? channels[inst.getVectorSize() / 2]
                                 : getSize(bits / 8 * inst.getVectorSize())};
  if (inst.is(ptx::Opcode::Suld))
    return splitElements(
        s,
        s.computeWords(isBindless ? Opcode::SULD_BINDLESS : Opcode::SULD,
                       modifiers, {place, handle}),
        bits, inst.getVectorSize());
  Source data = inRegisters(joinElements(s, s.get(inst.getSources(2)), bits));
  Opcode plain = isBindless ? Opcode::SUST_BINDLESS : Opcode::SUST;
  Opcode formatted = isBindless ? Opcode::SUST_P_BINDLESS : Opcode::SUST_P;
  s.emit({isFormatted ? formatted : plain, modifiers, {place, data, handle}});
  return {};
}

/// The part of `inst` that the machine's instructions, as far as we know them,
/// cannot do; empty if there is none.
static StringRef findUnsupported(ptx::Inst inst) {
  using enum ptx::Mod;
  if (inst.get(ptx::Field::Geometry) == None)
    return "";
  if (ptx::getBitWidth(inst.getType()) * inst.getVectorSize() > 128)
    return "an access of more than 16 bytes";
  if (inst.is(ptx::Opcode::Tex) && inst.getType(1) == S32 &&
      (inst.has(Grad) || inst.getSource(6)))
    return "a gradient or a depth with integer coordinates";
  if ((inst.has(N2dms) || inst.has(A2dms)) && inst.getType(1) != S32)
    return "a multisample texture with float coordinates";
  return "";
}

bool sass::selectTexture(Selector &s, ptx::Inst inst) {
  Words (TextureSelector::*select)() = nullptr;
  switch (inst.getOpcode()) {
  case ptx::Opcode::Tex:
  case ptx::Opcode::Tld4:
    select = &TextureSelector::selectSample;
    break;
  case ptx::Opcode::Txq:
  case ptx::Opcode::Suq:
    select = &TextureSelector::selectQuery;
    break;
  case ptx::Opcode::Istypep:
    select = &TextureSelector::selectKindTest;
    break;
  case ptx::Opcode::Suld:
  case ptx::Opcode::Sust:
  case ptx::Opcode::Sured:
    select = &TextureSelector::selectSurfaceAccess;
    break;
  default:
    return false;
  }
  if (StringRef part = findUnsupported(inst); !part.empty())
    s.fail(part + " is not supported");
  else if (!TextureSelector(s, inst).hasEnoughOperands())
    s.fail("it has too few coordinates");
  else
    selectUnguarded(s, inst,
                    [&] { return (TextureSelector(s, inst).*select)(); });
  return true;
}
