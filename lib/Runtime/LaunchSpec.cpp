//===- LaunchSpec.cpp - A launch, as a JSON file describes it -------------===//
//
// The fills are part of the format: recorded results depend on their bits.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Runtime/LaunchSpec.h"

#include "PtxOpt/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <cstring>

using namespace ptxopt;
using namespace ptxopt::runtime;
using Kind = ElementType::Kind;

static constexpr std::array<ElementType, 12> elementTypes = {{
    {"i8", Kind::Signed, 1},
    {"u8", Kind::Unsigned, 1},
    {"i16", Kind::Signed, 2},
    {"u16", Kind::Unsigned, 2},
    {"i32", Kind::Signed, 4},
    {"u32", Kind::Unsigned, 4},
    {"i64", Kind::Signed, 8},
    {"u64", Kind::Unsigned, 8},
    {"f16", Kind::Float, 2, sim::f16},
    {"bf16", Kind::Float, 2, sim::bf16},
    {"f32", Kind::Float, 4, sim::f32},
    {"f64", Kind::Float, 8},
}};

uint64_t Value::operator[](size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * type->size], type->size);
  return bits;
}

LaunchShape LaunchShape::withBlockSize(unsigned threads) const {
  LaunchShape shape = *this;
  shape.block[0] = threads / (block[1] * block[2]);
  shape.grid[0] =
      llvm::divideCeil(uint64_t(grid[0]) * block[0], shape.block[0]);
  return shape;
}

static uint64_t encode(double number, const ElementType &type) {
  if (type.kind != Kind::Float)
    return number < 0 ? uint64_t(int64_t(std::max(number, -0x1p63)))
                      : uint64_t(std::min(number, 0x1.fffffffffffffp63));
  if (type.format == sim::bf16)
    return sim::narrow(number, sim::f32) >> 16;
  return type.format ? sim::narrow(number, *type.format) : sim::getBits(number);
}

/// `number` must be one. Integers keep all 64 bits.
static uint64_t encode(const json::Value &number, const ElementType &type) {
  if (type.kind != Kind::Float) {
    if (std::optional<uint64_t> bits = number.getAsUINT64())
      return *bits;
    if (std::optional<int64_t> bits = number.getAsInteger())
      return *bits;
  }
  return encode(number.getAsNumber().value_or(0), type);
}

/// An integer type takes what fits its bits, with a sign or without.
static bool checkFits(const json::Value &number, const ElementType &type,
                      json::Path path) {
  if (!number.getAsNumber())
    return reject(path, "expected number");
  if (type.kind == Kind::Float)
    return true;
  std::optional<uint64_t> positive = number.getAsUINT64();
  std::optional<int64_t> any = number.getAsInteger();
  unsigned bits = 8 * type.size;
  return (positive && llvm::isUIntN(bits, *positive)) ||
         (any && (llvm::isIntN(bits, *any) ||
                  (*any > 0 && llvm::isUIntN(bits, *any)))) ||
         reject(path, "expected an integer that fits the type");
}

/// Prime, so that no stride of a power of two sees a repeat.
static constexpr size_t randomPeriod = 1'000'003;

/// SplitMix64.
static uint64_t getRandomBits(uint64_t seed, uint64_t index) {
  uint64_t z = (index + 1 + (seed << 32)) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

/// Computes the first `period` elements, and repeats them.
static void generate(Value &value, size_t period,
                     llvm::function_ref<uint64_t(uint64_t)> getElement) {
  std::vector<uint8_t> &bytes = value.bytes;
  size_t filled = std::min(period, value.size()) * value.type->size;
  for (size_t index = 0; index * value.type->size < filled; ++index) {
    uint64_t bits = getElement(index);
    std::memcpy(&bytes[index * value.type->size], &bits, value.type->size);
  }
  for (; filled < bytes.size(); filled *= 2)
    std::memcpy(&bytes[filled], bytes.data(),
                std::min(filled, bytes.size() - filled));
}

static bool parseFill(const json::Value &source, uint64_t seed, Value &value,
                      json::Path path) {
  const json::Array *fill = source.getAsArray();
  if (!fill || fill->empty())
    return reject(path, "expected a name and its numbers");
  std::vector<double> numbers;
  for (unsigned index = 1; index < fill->size(); ++index)
    if (!fromJSON((*fill)[index], numbers.emplace_back(), path.index(index)))
      return false;

  const ElementType &type = *value.type;
  std::optional<llvm::StringRef> name = fill->front().getAsString();
  for (unsigned index = 1; name == "repeat" && index < fill->size(); ++index)
    if (!checkFits((*fill)[index], type, path.index(index)))
      return false;
  if (name == "bits" && numbers.empty())
    generate(value, randomPeriod,
             [&](uint64_t i) { return getRandomBits(seed, i); });
  else if (name == "iota" && numbers.size() == 2)
    generate(value, value.size(), [&](uint64_t i) {
      if (type.kind != Kind::Float && (*fill)[1].getAsInteger() &&
          (*fill)[2].getAsInteger())
        return encode((*fill)[1], type) + encode((*fill)[2], type) * i;
      return encode(numbers[0] + numbers[1] * double(i), type);
    });
  else if (name == "repeat" && !numbers.empty())
    generate(value, numbers.size(),
             [&](uint64_t i) { return encode((*fill)[1 + i], type); });
  else if (name == "uniform" && numbers.size() == 2)
    generate(value, randomPeriod, [&](uint64_t i) {
      double unit = double(getRandomBits(seed, i) >> 11) * 0x1p-53;
      double number = numbers[0] + (numbers[1] - numbers[0]) * unit;
      return encode(type.kind == Kind::Float ? number : std::floor(number),
                    type);
    });
  else if (name != "poison" || !numbers.empty())
    return reject(path, R"(expected ["uniform", low, high], ["bits"], )"
                        R"(["iota", start, step] or ["repeat", value, ...])");
  return true;
}

static bool parseValue(const json::Value &source, uint64_t seed, Value &value,
                       json::Path path) {
  std::string typeName;
  json::ObjectMapper mapper(source, path);
  if (!hasOnlyFields(source, {"type", "value", "count", "fill", "output"},
                     path) ||
      !mapper.map("type", typeName) ||
      !mapper.mapOptional("output", value.isOutput))
    return false;
  value.type = llvm::find_if(elementTypes, [&](const ElementType &type) {
    return type.name == typeName;
  });
  if (value.type == elementTypes.end())
    return reject(path.field("type"), "unknown type");

  const json::Object &object = *source.getAsObject();
  const json::Value *scalar = object.get("value");
  value.isBuffer = object.get("count");
  if (value.isBuffer == bool(scalar))
    return reject(path, R"(expected either "value" or "count")");
  if (scalar) {
    if (!checkFits(*scalar, *value.type, path.field("value")))
      return false;
    if (value.isOutput || object.get("fill"))
      return reject(path, R"("fill" and "output" need a "count")");
    value.bytes.resize(value.type->size);
    generate(value, 1, [&](uint64_t) { return encode(*scalar, *value.type); });
    return true;
  }

  constexpr int64_t maxBytes = int64_t(1) << 33;
  int64_t count = object.getInteger("count").value_or(0);
  if (count < 1 || count > maxBytes / value.type->size)
    return reject(path.field("count"), "expected 1 element to 8 GiB");
  value.bytes.assign(count * value.type->size, 0xff);
  const json::Value *fill = object.get("fill");
  return !fill || parseFill(*fill, seed, value, path.field("fill"));
}

static bool parseUnsigned(const json::Value &source, unsigned &result,
                          json::Path path) {
  int64_t number = source.getAsInteger().value_or(-1);
  result = number;
  return result == number || reject(path, "expected an unsigned integer");
}

static bool parseExtent(const json::Array *sizes,
                        std::array<unsigned, 3> &extent, json::Path path) {
  if (!sizes || sizes->empty() || sizes->size() > extent.size())
    return reject(path, "expected one to three sizes");
  for (auto [index, size] : llvm::enumerate(*sizes)) {
    if (!parseUnsigned(size, extent[index], path.index(index)))
      return false;
    if (extent[index] == 0)
      return reject(path.index(index), "expected a positive size");
  }
  return true;
}

static bool parseGlobals(const json::Object *globals, llvm::StringRef text,
                         LaunchSpec &spec, json::Path path) {
  if (!globals)
    return reject(path, "expected object");
  // A variable's seed is its place in the text, which the parser forgets.
  std::vector<std::pair<size_t, llvm::StringRef>> names;
  for (const auto &[key, unused] : *globals)
    names.emplace_back(
        text.find('"' + key.str() + '"', text.find(R"("globals")")), key);
  llvm::sort(names);
  constexpr uint64_t firstSeed = 1000;
  for (auto [index, name] : llvm::enumerate(llvm::make_second_range(names)))
    if (!parseValue(*globals->get(name), firstSeed + index,
                    spec.globals.emplace_back(Value{name.str()}),
                    path.field(name)))
      return false;
  return true;
}

static bool parseLaunch(const json::Value *source, llvm::StringRef text,
                        LaunchSpec &spec, json::Path path) {
  if (!source)
    return reject(path, "missing value");
  if (!hasOnlyFields(*source, {"grid", "block", "shared", "args", "globals"},
                     path))
    return false;
  const json::Object &launch = *source->getAsObject();
  const json::Value *shared = launch.get("shared");
  if (!parseExtent(launch.getArray("grid"), spec.grid, path.field("grid")) ||
      !parseExtent(launch.getArray("block"), spec.block, path.field("block")) ||
      (shared &&
       !parseUnsigned(*shared, spec.dynamicSharedBytes, path.field("shared"))))
    return false;

  json::Path argumentsPath = path.field("args");
  const json::Array *arguments = launch.getArray("args");
  if (!arguments)
    return reject(argumentsPath, "expected array");
  for (auto [index, argument] : llvm::enumerate(*arguments))
    if (!parseValue(
            argument, index,
            spec.arguments.emplace_back(Value{"arg" + std::to_string(index)}),
            argumentsPath.index(index)))
      return false;
  return !launch.get("globals") ||
         parseGlobals(launch.getObject("globals"), text, spec,
                      path.field("globals"));
}

llvm::Expected<LaunchSpec> runtime::parseLaunchSpec(llvm::StringRef text,
                                                    llvm::StringRef launch) {
  llvm::Expected<json::Value> document = parseJSON(text);
  if (!document)
    return document.takeError();
  LaunchSpec spec;
  json::Path::Root root;
  json::Path path(root);
  json::ObjectMapper mapper(*document, path);
  if (!mapper || !mapper.map("kernel", spec.kernel) ||
      !mapper.mapOptional("tolerance", spec.tolerance.relative) ||
      !mapper.mapOptional("outliers", spec.tolerance.outliers) ||
      !parseLaunch(document->getAsObject()->get(launch),
                   text.substr(text.find('"' + launch.str() + '"')), spec,
                   path.field(launch)))
    return root.getError();
  return spec;
}

llvm::Expected<LaunchSpec> runtime::readLaunchSpec(llvm::StringRef path,
                                                   llvm::StringRef kernelPath,
                                                   llvm::StringRef launch) {
  llvm::SmallString<128> name = path.empty() ? kernelPath : path;
  if (path.empty())
    llvm::sys::path::replace_extension(name, "json");
  auto file = llvm::MemoryBuffer::getFile(name);
  if (!file)
    return llvm::createFileError(name, file.getError());
  llvm::Expected<LaunchSpec> spec =
      parseLaunchSpec((*file)->getBuffer(), launch);
  if (!spec)
    return llvm::createFileError(name, spec.takeError());
  return spec;
}
