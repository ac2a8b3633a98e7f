//===- Reader.cpp - A cubin from an ELF file ------------------------------===//
//
// The file is not trusted. The first fault is remembered, what could not be
// read counts as empty, and each stage runs only if those before it succeeded.
//
//===----------------------------------------------------------------------===//

#include "Format.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace llvm;
using namespace llvm::ELF;

namespace ptxopt::cubin {
namespace {

constexpr uint64_t wordBytes = 16;
constexpr uint64_t maxSharedBytes = 1 << 24;
constexpr uint64_t maxAlignment = 1 << 30;

template <typename Record>
std::vector<Record> getRecords(ArrayRef<uint8_t> bytes) {
  std::vector<Record> records(bytes.size() / sizeof(Record));
  if (!records.empty())
    std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
  return records;
}

bool isWithin(uint64_t offset, uint64_t size, uint64_t total) {
  return offset <= total && size <= total - offset;
}

Linkage getLinkage(const Elf64_Sym &symbol) {
  return symbol.getBinding() == STB_LOCAL  ? Linkage::Local
         : symbol.getBinding() == STB_WEAK ? Linkage::Weak
                                           : Linkage::Visible;
}

class Reader {
public:
  explicit Reader(ArrayRef<uint8_t> file)
      : file(file), budget(file.size() * copiesAllowed) {}
  Expected<Cubin> read();
  Expected<StringMap<unsigned>> readRegisterCounts();

private:
  /// Many records can name the same bytes; this keeps the work linear.
  static constexpr uint64_t copiesAllowed = 256;
  using Words = ArrayRef<uint32_t>;

  /// Remembers `message` unless `holds`, which it returns.
  bool check(bool holds, const Twine &message);
  ArrayRef<uint8_t> getBytes(uint64_t offset, uint64_t size);
  ArrayRef<uint8_t> getData(const Elf64_Shdr &section) {
    return getBytes(section.sh_offset, section.sh_size);
  }
  StringRef getString(unsigned table, uint64_t offset);
  StringRef getName(const Elf64_Shdr &section) {
    return getString(header.e_shstrndx, section.sh_name);
  }
  /// A null symbol if there is no such one.
  Elf64_Sym getSymbol(uint64_t index);
  StringRef getName(const Elf64_Sym &symbol) {
    return getString(symbolNames, symbol.st_name);
  }
  std::string declare(uint64_t symbol);
  bool isDeclared(uint32_t symbol) const {
    return symbol < declaredNames.size() && !declaredNames[symbol].empty();
  }
  std::string getDeclaredName(uint32_t symbol);
  Function *findFunction(uint64_t textSection);

  bool mayBeObject = false;

  void setTarget(unsigned version, bool isArchSpecific);
  void readHeaders();
  void readFunctions();
  void readSegments();
  void readSymbols();
  void readAllRelocations();
  void readAttributes();
  void readCallGraph();

  void readSegment(unsigned index, Segment &segment, uint64_t maxSize);
  void readRelocations(const Elf64_Shdr &section, std::vector<Relocation> &list,
                       function_ref<bool(const Relocation &)> fits);
  void readAttribute(Function &function, AttributeHeader record, Words words);
  void readParameter(Function &kernel, bool isSmall, Words words);
  void readIndirectBranches(Function &function, Words words);
  void forEachAttribute(const Elf64_Shdr &section,
                        function_ref<void(AttributeHeader, Words)> visit);

  ArrayRef<uint8_t> file;
  uint64_t budget;
  std::string fault;

  Elf64_Ehdr header = {};
  std::vector<Elf64_Shdr> sections;
  std::vector<Elf64_Sym> symbols;
  unsigned symbolNames = 0;
  /// By section.
  std::vector<Function *> functions;
  std::vector<Segment *> segments;
  /// By symbol; empty for one that is no variable or function.
  std::vector<std::string> declaredNames;
  StringSet<> takenNames;
  Cubin cubin;
};

bool Reader::check(bool holds, const Twine &message) {
  if (!holds && fault.empty())
    fault = message.str();
  return holds;
}

ArrayRef<uint8_t> Reader::getBytes(uint64_t offset, uint64_t size) {
  if (!check(isWithin(offset, size, file.size()), "the file is cut short") ||
      !check(size <= budget, "the file repeats its contents too often"))
    return {};
  budget -= size;
  return file.slice(offset, size);
}

StringRef Reader::getString(unsigned table, uint64_t offset) {
  if (!fault.empty() ||
      !check(table < sections.size() && offset < sections[table].sh_size &&
                 isWithin(sections[table].sh_offset, sections[table].sh_size,
                          file.size()),
             "a name is outside its string table"))
    return "";
  uint64_t start = sections[table].sh_offset + offset;
  size_t size = toStringRef(file.slice(start, sections[table].sh_size - offset))
                    .find('\0');
  return toStringRef(getBytes(start, size));
}

Elf64_Sym Reader::getSymbol(uint64_t index) {
  return check(index < symbols.size(), "a symbol's number is out of range")
             ? symbols[index]
             : Elf64_Sym{};
}

/// The linker leaves local symbols of different objects with the same name.
std::string Reader::declare(uint64_t symbol) {
  std::string name = getName(getSymbol(symbol)).str();
  if (takenNames.contains(name))
    name += "." + utostr(symbol);
  if (check(!name.empty() && takenNames.insert(name).second,
            "the symbol '" + name + "' has no name of its own"))
    declaredNames[symbol] = name;
  return name;
}

std::string Reader::getDeclaredName(uint32_t symbol) {
  StringRef name = getName(getSymbol(symbol));
  return check(isDeclared(symbol),
               "'" + name + "' is no variable or function") &&
                 fault.empty()
             ? declaredNames[symbol]
             : "";
}

Function *Reader::findFunction(uint64_t textSection) {
  return textSection < functions.size() ? functions[textSection] : nullptr;
}

void Reader::setTarget(unsigned version, bool isArchSpecific) {
  const TargetInfo *target = findTarget(version, isArchSpecific);
  if (check(target,
            "it is for sm_" + Twine(version) + ", which is not supported"))
    cubin.target = target;
}

void Reader::readHeaders() {
  if (!check(file.size() >= sizeof(header) &&
                 toStringRef(file).starts_with(ElfMagic),
             "it is no ELF file"))
    return;
  std::memcpy(&header, file.data(), sizeof(header));
  bool isCuda13 = header.e_ident[EI_ABIVERSION] == ELFABIVERSION_CUDA_V2;
  cubin.format = isCuda13 ? Format::Cuda13 : Format::Cuda12;
  unsigned version =
      header.e_flags >> (isCuda13 ? EF_CUDA_SM_OFFSET : 0) & 0xff;
  check(header.e_machine == EM_CUDA && header.getFileClass() == ELFCLASS64 &&
            header.e_shentsize == sizeof(Elf64_Shdr),
        "it is not for a 64-bit GPU");
  setTarget(version, !isCuda13 && header.e_flags & EF_CUDA_ACCELERATORS_V1);
  check(header.e_type == ET_EXEC || mayBeObject, "it is not linked");

  sections = getRecords<Elf64_Shdr>(
      getBytes(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  functions.resize(sections.size());
  segments.resize(sections.size());
  auto table = find_if(sections, [](const Elf64_Shdr &section) {
    return section.sh_type == SHT_SYMTAB;
  });
  if (!check(table != sections.end(), "it has no symbol table"))
    return;
  symbols = getRecords<Elf64_Sym>(getData(*table));
  declaredNames.resize(symbols.size());
  symbolNames = table->sh_link;
}

void Reader::readFunctions() {
  auto isText = [](const Elf64_Shdr &section) {
    return section.sh_flags & SHF_EXECINSTR;
  };
  cubin.functions.reserve(count_if(sections, isText));
  for (auto [index, section] : enumerate(sections)) {
    if (!isText(section))
      continue;
    // Older files keep the register count in the top byte.
    uint32_t number = section.sh_info & 0xffffff;
    Elf64_Sym symbol = getSymbol(number);
    check(symbol.st_shndx == index && section.sh_size &&
              section.sh_size % wordBytes == 0,
          "a code section is malformed");
    functions[index] = &cubin.functions.emplace_back(Function{
        .name = declare(number),
        .linkage = getLinkage(symbol),
        .isKernel = bool(symbol.st_other & KernelSymbol),
        .text = getData(section),
        .numRegisters = section.sh_info >> registerCountShift,
        .numBarriers = uint32_t(section.sh_flags >> barrierCountShift & 0x1f)});
  }
}

void Reader::readSegment(unsigned index, Segment &segment, uint64_t maxSize) {
  const Elf64_Shdr &section = sections[index];
  uint64_t alignment = std::max<uint64_t>(section.sh_addralign, 1);
  check(!segment.size && section.sh_size <= maxSize &&
            isPowerOf2_64(alignment) && alignment <= maxAlignment,
        "the section '" + getName(section) + "' is malformed");
  segment.size = section.sh_size;
  segment.alignment = alignment;
  if (&segment != &cubin[SegmentKind::ZeroedGlobals])
    segment.data = getData(section);
  segments[index] = &segment;
}

void Reader::readSegments() {
  for (auto [index, section] : enumerate(sections)) {
    StringRef name = getName(section);
    Function *owner = findFunction(section.sh_info);
    if (size_t kind = find(segmentNames, name) - segmentNames;
        kind < numSegmentKinds) {
      readSegment(index, cubin.segments[kind],
                  SegmentKind(kind) <= SegmentKind::Addresses ? bankBytes
                                                              : INT64_MAX);
    } else if (owner && name.starts_with(".nv.constant2.")) {
      readSegment(index, owner->literals, bankBytes);
    } else if (owner && name.starts_with(".nv.shared.")) {
      check(section.sh_size < maxSharedBytes,
            "a kernel has too much shared memory");
      uint32_t reserved = cubin.target->firstSharedAddress;
      owner->sharedBytes = section.sh_size < reserved
                               ? section.sh_size
                               : section.sh_size - reserved;
    }
  }
}

void Reader::readSymbols() {
  for (auto [number, symbol] : enumerate(symbols)) {
    if (unsigned kind = symbol.getType() - textureType;
        kind <= unsigned(Reference::Kind::Surface)) {
      cubin.references.push_back({declare(number), Reference::Kind(kind)});
      continue;
    }
    if (symbol.st_shndx == SHN_UNDEF) {
      if (symbol.getType() == STT_FUNC)
        cubin.externFunctions.push_back(declare(number));
      else if (isDescriptorSize(getName(symbol)))
        cubin.descriptorSizes.push_back(declare(number));
      continue;
    }
    if (symbol.getType() != STT_OBJECT || symbol.st_shndx >= sections.size())
      continue;
    for (auto [kind, segment] : enumerate(cubin.segments))
      if (&segment == segments[symbol.st_shndx] &&
          check(isWithin(symbol.st_value, symbol.st_size, segment.size),
                "a variable is outside its section"))
        cubin.variables.push_back({declare(number), getLinkage(symbol),
                                   SegmentKind(kind), symbol.st_value,
                                   symbol.st_size,
                                   bool(symbol.st_other & ManagedSymbol)});
  }
}

void Reader::readRelocations(const Elf64_Shdr &section,
                             std::vector<Relocation> &list,
                             function_ref<bool(const Relocation &)> fits) {
  std::vector<Elf64_Rela> entries;
  if (section.sh_type == SHT_RELA)
    entries = getRecords<Elf64_Rela>(getData(section));
  else
    for (const Elf64_Rel &entry : getRecords<Elf64_Rel>(getData(section)))
      entries.push_back({entry.r_offset, entry.r_info, /*r_addend=*/0});
  for (const Elf64_Rela &entry : entries) {
    Relocation relocation{entry.r_offset, Relocation::Kind(entry.getType()),
                          getDeclaredName(entry.getSymbol()), entry.r_addend};
    bool isCall = entry.getType() == cubin.target->cubin.callRelocation;
    if (isCall)
      relocation.kind = Relocation::CallTarget;
    if (check(isCall == (relocation.kind == Relocation::CallTarget) &&
                  fits(relocation),
              "a relocation of type " + Twine(entry.getType()) +
                  " is unknown or out of place"))
      list.push_back(std::move(relocation));
  }
}

void Reader::readAllRelocations() {
  using enum Relocation::Kind;
  for (const Elf64_Shdr &section : sections) {
    if ((section.sh_type != SHT_RELA && section.sh_type != SHT_REL) ||
        section.sh_info >= sections.size())
      continue;
    const Elf64_Shdr &target = sections[section.sh_info];
    // Handles have no addends, and nvlink writes none for them.
    check(section.sh_type == SHT_RELA || cubin.target->cubin.omitsZeroAddends ||
              (!functions[section.sh_info] && !segments[section.sh_info]),
          "relocations without addends are not supported");
    if (Function *function = functions[section.sh_info])
      readRelocations(
          section, function->relocations, [&](const Relocation &in) {
            return is_contained({LowImmediate, HighImmediate, LowKernelHandle,
                                 HighKernelHandle, SizeImmediate, CallTarget},
                                in.kind) &&
                   in.offset % wordBytes == 0 &&
                   in.offset < function->text.size();
          });
    else if (Segment *segment = segments[section.sh_info])
      readRelocations(section, segment->relocations, [&](const Relocation &in) {
        return (in.getByte() ||
                is_contained({Address, GenericAddress, KernelHandle},
                             in.kind)) &&
               isWithin(in.offset, in.getByte() ? 1 : 8, segment->data.size());
      });
    else if (Function *kernel = findFunction(target.sh_info);
             kernel && getName(target).starts_with(".nv.constant0."))
      readRelocations(section, kernel->handles, [&](const Relocation &in) {
        return is_contained({TextureHandle, SamplerHandle, SurfaceHandle},
                            in.kind) &&
               in.offset >= cubin.target->bank0.parameters &&
               isWithin(in.offset, 4, bankBytes);
      });
  }
}

void Reader::forEachAttribute(
    const Elf64_Shdr &section,
    function_ref<void(AttributeHeader, Words)> visit) {
  std::vector<uint32_t> all = getRecords<uint32_t>(getData(section));
  for (Words rest = all; !rest.empty() && fault.empty();) {
    auto record = std::bit_cast<AttributeHeader>(rest.consume_front());
    size_t size = record.form == AttributeHeader::Payload
                      ? divideCeil(record.value, 4u)
                      : 0;
    if (!check(size <= rest.size(), "an attribute is cut short"))
      return;
    visit(record, rest.take_front(size));
    rest = rest.drop_front(size);
  }
}

void Reader::readParameter(Function &kernel, bool isSmall, Words words) {
  unsigned ordinal = words[1] & 0xffff;
  Parameter parameter{words[1] >> 16,
                      isSmall ? words[2] >> parameterSizeShift : words[2]};
  if (!check(parameter.offset != referenceParameterOffset,
             "a kernel takes a reference as a parameter") ||
      !check(isWithin(cubin.target->bank0.parameters + parameter.offset,
                      parameter.size, bankBytes) &&
                 ordinal * sizeof(Parameter) <= budget,
             "a parameter is out of range"))
    return;
  if (ordinal >= kernel.parameters.size()) {
    budget -= (ordinal - kernel.parameters.size()) * sizeof(Parameter);
    kernel.parameters.resize(ordinal + 1);
  }
  kernel.parameters[ordinal] = parameter;
}

void Reader::readIndirectBranches(Function &function, Words words) {
  auto isInstruction = [&](uint32_t offset) {
    return offset % wordBytes == 0 && offset < function.text.size();
  };
  while (!words.empty() &&
         check(words.size() >= 3 && words[2] <= words.size() - 3 &&
                   isInstruction(words[0]) &&
                   all_of(words.slice(3, words[2]), isInstruction),
               "a list of branch targets is malformed")) {
    function.indirectBranches.push_back({words[0], words.slice(3, words[2])});
    words = words.drop_front(3 + words[2]);
  }
}

void Reader::readAttribute(Function &function, AttributeHeader record,
                           Words words) {
  auto has = [&](size_t count) {
    return check(words.size() == count, "an attribute has the wrong size");
  };
  auto getDimensions = [&] {
    return has(3) ? Dimensions{words[0], words[1], words[2]} : Dimensions();
  };
  switch (record.attribute) {
  case Attribute::SmallParameter:
  case Attribute::LargeParameter:
    if (has(3))
      readParameter(function, record.attribute == Attribute::SmallParameter,
                    words);
    break;
  case Attribute::Registers:
    function.numRegisters = has(1) ? words[0] : 0;
    break;
  case Attribute::FrameBytes:
    function.frameBytes = has(1) ? words[0] : 0;
    break;
  case Attribute::StackBytes:
    function.stackBytes = has(1) ? words[0] : 0;
    break;
  case Attribute::Barriers:
    function.numBarriers = record.value;
    break;
  case Attribute::ReadsBlockIndexZ:
    function.readsBlockIndexZ = true;
    break;
  case Attribute::RegisterLimit:
    function.registerLimit = record.value;
    break;
  case Attribute::ChangesRegisterCount:
    function.changesRegisterCount = true;
    break;
  case Attribute::MaxThreads:
    function.maxThreads = getDimensions();
    break;
  case Attribute::RequiredThreads:
    function.requiredThreads = getDimensions();
    break;
  case Attribute::RequiredCluster:
    function.requiredCluster = getDimensions();
    break;
  case Attribute::GridCountsClusters:
    function.gridCountsClusters = true;
    break;
  case Attribute::ExplicitCluster:
    function.isExplicitCluster = true;
    break;
  case Attribute::MaxClusterRank:
    function.maxClusterRank = has(1) ? words[0] : 0;
    break;
  case Attribute::Externs:
    for (uint32_t symbol : words)
      function.externs.push_back(getDeclaredName(symbol));
    break;
  case Attribute::Exits:
    check(
        all_of(words,
               [&](uint32_t offset) { return offset < function.text.size(); }),
        "an exit is outside its function");
    append_range(function.exits, words);
    break;
  case Attribute::IndirectBranches:
    readIndirectBranches(function, words);
    break;
  default:
    break;
  }
}

void Reader::readAttributes() {
  for (const Elf64_Shdr &section : sections) {
    if (section.sh_type == CompatibilitySection)
      forEachAttribute(section, [&](AttributeHeader record, Words) {
        if (record.attribute == Attribute::ArchSpecific)
          setTarget(cubin.target->version, record.value);
      });
    if (section.sh_type != InfoSection)
      continue;
    Function *owner = findFunction(section.sh_info);
    forEachAttribute(section, [&](AttributeHeader record, Words words) {
      if (owner)
        return readAttribute(*owner, record, words);
      cubin.hasSeparateSamplers |=
          record.attribute == Attribute::SeparateSamplers;
      // The module's other records start with a symbol, which may be that of a
      // subroutine within a kernel's code.
      if (words.empty() ||
          !is_contained({Attribute::Registers, Attribute::FrameBytes,
                         Attribute::StackBytes},
                        record.attribute))
        return;
      Elf64_Sym symbol = getSymbol(words.front());
      if (Function *function = findFunction(symbol.st_shndx);
          function && !symbol.st_value)
        readAttribute(*function, record, words.drop_front());
    });
  }
}

void Reader::readCallGraph() {
  struct Entry {
    uint32_t first, second;
  };
  for (const Elf64_Shdr &section : sections) {
    if (section.sh_type != CallGraphSection)
      continue;
    CallGraphPart part = CallGraphPart::References;
    for (auto [first, second] : getRecords<Entry>(getData(section))) {
      Function *function = findFunction(getSymbol(first).st_shndx);
      if (!first)
        part = CallGraphPart(second);
      else if (part == CallGraphPart::AddressTaken && isDeclared(first))
        cubin.addressTaken.push_back(getDeclaredName(first));
      else if (part == CallGraphPart::IndirectCallers && function)
        function->callsIndirectly = true;
      else if (part == CallGraphPart::Calls && function && isDeclared(second))
        function->callees.push_back(getDeclaredName(second));
    }
  }
}

Expected<Cubin> Reader::read() {
  for (auto stage :
       {&Reader::readHeaders, &Reader::readFunctions, &Reader::readSegments,
        &Reader::readSymbols, &Reader::readAllRelocations,
        &Reader::readAttributes, &Reader::readCallGraph}) {
    (this->*stage)();
    if (!fault.empty())
      return createStringError("cannot read the cubin: " + fault);
  }
  return std::move(cubin);
}

Expected<StringMap<unsigned>> Reader::readRegisterCounts() {
  mayBeObject = true;
  for (auto stage : {&Reader::readHeaders, &Reader::readFunctions,
                     &Reader::readAttributes}) {
    (this->*stage)();
    if (!fault.empty())
      return createStringError("cannot read the cubin: " + fault);
  }
  StringMap<unsigned> counts;
  for (const Function &function : cubin.functions)
    counts[function.name] = function.numRegisters;
  return counts;
}

} // namespace

Expected<StringMap<unsigned>> readRegisterCounts(ArrayRef<uint8_t> file) {
  return Reader(file).readRegisterCounts();
}

Expected<Cubin> read(ArrayRef<uint8_t> file) { return Reader(file).read(); }

std::optional<size_t> getImageSize(const void *image) {
  const auto *bytes = static_cast<const uint8_t *>(image);
  if (std::strncmp(static_cast<const char *>(image), ElfMagic, 4))
    return std::nullopt;
  Elf64_Ehdr header;
  std::memcpy(&header, bytes, sizeof(header));
  size_t tableSize = header.e_shnum * sizeof(Elf64_Shdr);
  size_t size = header.e_shoff + tableSize;
  for (const Elf64_Shdr &section :
       getRecords<Elf64_Shdr>({bytes + header.e_shoff, tableSize}))
    if (section.sh_type != SHT_NOBITS && header.e_type == ET_EXEC)
      size = std::max<size_t>(size, section.sh_offset + section.sh_size);
  return size;
}

} // namespace ptxopt::cubin
