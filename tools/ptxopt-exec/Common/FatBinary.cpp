//===- FatBinary.cpp - The PTX in a fat binary ----------------------------===//
//
// The layout is read from the output of nvcc 12 and 13.
//
//===----------------------------------------------------------------------===//

#include "FatBinary.h"

#include "PtxOpt/Target/Cubin/Cubin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"

#include <cstring>

using namespace ptxopt;
using namespace ptxopt::exec;

namespace {
struct Wrapper {
  static constexpr uint32_t expected = 0x466243b1;
  uint32_t magic, version;
  const void *data;
};

struct Header {
  static constexpr uint32_t expected = 0xba55ed50;
  uint32_t magic;
  uint16_t version, size;
  uint64_t entryBytes;
};

struct EntryHeader {
  enum Kind : uint16_t { PTX = 1, Cubin = 2 };
  enum Flag : uint64_t { LZ4 = 0x2000, Zstd = 0x8000, ArchSpecific = 0x100000 };
  uint16_t kind, version;
  uint32_t size;
  uint64_t payloadBytes;
  uint32_t compressedBytes;
  /// Of the offset and the size of ptxas's options.
  uint32_t optionsOffset;
  uint16_t minor, major;
  uint32_t arch, nameOffset, nameSize;
  uint64_t flags, reserved, plainBytes;
};

struct Entry : EntryHeader {
  /// The driver takes the highest.
  auto getRank() const { return std::pair(arch, bool(flags & ArchSpecific)); }
  StringRef header, payload;
};
} // namespace

static constexpr unsigned ourArch = 90;
static constexpr uint64_t maxPlainBytes = 1 << 30;

template <typename T>
static T readAs(const void *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

static Error damaged() {
  return llvm::createStringError("its fat binary is damaged");
}

std::optional<StringRef> exec::findFatBinary(const void *image) {
  // Text may be shorter than a magic number.
  if (strnlen(static_cast<const char *>(image), 4) < 4)
    return std::nullopt;
  if (readAs<uint32_t>(image) == Wrapper::expected)
    image = readAs<Wrapper>(image).data;
  if (readAs<uint32_t>(image) != Header::expected)
    return std::nullopt;
  auto header = readAs<Header>(image);
  return StringRef(static_cast<const char *>(image),
                   header.size + header.entryBytes);
}

/// LZ4's block format: runs of new bytes, and of bytes that came before.
static Expected<std::string> decompressLZ4(StringRef input, size_t size) {
  std::string output;
  auto takeByte = [&]() -> size_t {
    size_t byte = input.empty() ? 0 : uint8_t(input.front());
    input = input.substr(1);
    return byte;
  };
  auto takeLength = [&](size_t length) {
    for (size_t more = length == 15 ? 255 : 0; more == 255; length += more)
      more = takeByte();
    return length;
  };
  while (!input.empty()) {
    size_t token = takeByte(), length = takeLength(token >> 4);
    output += input.take_front(length);
    input = input.substr(length);
    if (input.empty())
      break;
    size_t distance = takeByte();
    distance |= takeByte() << 8;
    length = takeLength(token & 15) + 4;
    if (!distance || distance > output.size() || output.size() + length > size)
      return damaged();
    while (length--)
      output += output[output.size() - distance];
  }
  return output.size() == size ? Expected<std::string>(std::move(output))
                               : damaged();
}

static Expected<std::string> unpack(const Entry &entry) {
  if (!(entry.flags & (Entry::LZ4 | Entry::Zstd)))
    return entry.payload.str();
  if (entry.plainBytes > maxPlainBytes)
    return damaged();
  StringRef packed = entry.payload.take_front(entry.compressedBytes);
  if (entry.flags & Entry::LZ4)
    return decompressLZ4(packed, entry.plainBytes);
  llvm::SmallVector<uint8_t, 0> plain;
  if (llvm::errorToBool(llvm::compression::zstd::decompress(
          llvm::arrayRefFromStringRef(packed), plain, entry.plainBytes)))
    return damaged();
  return llvm::toStringRef(plain).str();
}

static Expected<std::vector<Entry>> listEntries(StringRef bytes) {
  if (bytes.size() < sizeof(Header))
    return damaged();
  std::vector<Entry> entries;
  for (bytes = bytes.substr(readAs<Header>(bytes.data()).size);
       !bytes.empty();) {
    if (bytes.size() < sizeof(EntryHeader))
      return damaged();
    auto header = readAs<EntryHeader>(bytes.data());
    if (header.size < sizeof(header) || header.size > bytes.size() ||
        header.payloadBytes > bytes.size() - header.size)
      return damaged();
    entries.push_back({header, bytes.take_front(header.size),
                       bytes.substr(header.size, header.payloadBytes)});
    bytes = bytes.substr(header.size + header.payloadBytes);
  }
  return entries;
}

static std::vector<std::string> readOptions(const Entry &entry) {
  using Span = std::array<uint32_t, 2>;
  StringRef span = entry.header.substr(entry.optionsOffset);
  if (!entry.optionsOffset || span.size() < sizeof(Span))
    return {};
  auto [offset, size] = readAs<Span>(span.data());
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(entry.header.substr(offset, size), words);
  return {words.begin(), words.end()};
}

Expected<Source> exec::readFatBinary(StringRef bytes) {
  Expected<std::vector<Entry>> entries = listEntries(bytes);
  if (!entries)
    return entries.takeError();
  auto findBest = [&](Entry::Kind kind, auto isUsable) {
    const Entry *best = nullptr;
    for (const Entry &entry : *entries)
      if (entry.kind == kind && isUsable(entry) &&
          (!best || entry.getRank() > best->getRank()))
        best = &entry;
    return best;
  };
  const Entry *code = findBest(
      Entry::Cubin, [](const Entry &entry) { return entry.arch == ourArch; });
  const Entry *text = findBest(
      Entry::PTX, [](const Entry &entry) { return entry.arch <= ourArch; });
  if (!text)
    return llvm::createStringError("it holds no PTX for sm_90");

  Source source;
  if (code) {
    // PTX for another virtual target went through other `#if`s.
    if (Error error = unpack(*code).moveInto(source.reference))
      return error;
    std::optional<cubin::Cubin> theirs = llvm::expectedToOptional(
        cubin::read(llvm::arrayRefFromStringRef(source.reference)));
    text = !theirs ? nullptr : findBest(Entry::PTX, [&](const Entry &entry) {
      return entry.getRank() ==
             std::pair(theirs->virtualSM, theirs->target->isArchSpecific);
    });
    if (!text)
      return llvm::createStringError(
          "its PTX is not what its machine code was made from");
  }
  if (Error error = unpack(*text).moveInto(source.ptx))
    return error;
  source.ptx.resize(std::strlen(source.ptx.c_str()));
  source.options = readOptions(*text);
  if (llvm::is_contained(source.options, "--compile-only"))
    return llvm::createStringError("it was linked from several objects");
  source.options.push_back(text->flags & Entry::ArchSpecific ? "-arch=sm_90a"
                                                             : "-arch=sm_90");
  return source;
}

std::string exec::chooseArchitecture(StringRef ptx) {
  for (StringRef line : llvm::split(ptx, '\n')) {
    unsigned arch = 0;
    line = line.ltrim();
    if (!line.consume_front(".target") ||
        !(line = line.ltrim()).consume_front("sm_") ||
        line.consumeInteger(10, arch))
      continue;
    return arch > ourArch          ? ""
           : line.starts_with("a") ? "-arch=sm_90a"
                                   : "-arch=sm_90";
  }
  // The compiler will say what is wrong.
  return "-arch=sm_90";
}
