//===- Writer.cpp - A cubin as an ELF file --------------------------------===//
//
// Sections are numbered first, then symbols, and then the sections that name
// symbols are filled.
//
//===----------------------------------------------------------------------===//

#include "Format.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace llvm;
using namespace llvm::ELF;

namespace ptxopt::cubin {

uint32_t Function::getParameterBytes() const {
  uint32_t end = 0;
  for (const Parameter &parameter : parameters)
    end = std::max(end, parameter.offset + parameter.size);
  return end;
}

namespace {

/// The most parameter bytes for which ptxas writes the small form.
constexpr uint32_t maxSmallParameterBytes = 4352;

void addAttribute(Bytes &bytes, Attribute attribute, AttributeHeader::Form form,
                  uint16_t value = 0) {
  append(bytes, AttributeHeader{form, attribute, value});
}

/// Writes nothing for no words.
void addAttribute(Bytes &bytes, Attribute attribute, ArrayRef<uint32_t> words) {
  constexpr size_t maxWords = UINT16_MAX / sizeof(uint32_t);
  for (size_t first = 0; first < words.size(); first += maxWords) {
    ArrayRef<uint32_t> part = words.drop_front(first).take_front(maxWords);
    addAttribute(bytes, attribute, AttributeHeader::Payload,
                 part.size() * sizeof(uint32_t));
    for (uint32_t word : part)
      append(bytes, word);
  }
}

Bytes getNote(uint32_t type, const Bytes &body) {
  Bytes bytes;
  append(bytes, Elf64_Nhdr{12, uint32_t(body.size()), type}, "NVIDIA Corp");
  append_range(bytes, body);
  return bytes;
}

uint8_t getBinding(Linkage linkage) {
  return linkage == Linkage::Local  ? STB_LOCAL
         : linkage == Linkage::Weak ? STB_WEAK
                                    : STB_GLOBAL;
}

class Writer {
public:
  explicit Writer(const Cubin &cubin) : cubin(cubin), target(*cubin.target) {
    for (const Reference &reference : cubin.references)
      if (!reference.kernel.empty())
        referencesByKernel[reference.kernel].push_back(&reference);
  }
  Bytes write();

private:
  enum : unsigned { SectionNames = 1, SymbolNames, SymbolTable };

  struct Section {
    Elf64_Shdr header;
    Bytes data;
  };
  /// The sections that belong to one function; 0 for one that it lacks.
  struct FunctionSections {
    unsigned info = 0, text = 0, parameters = 0;
  };
  struct Symbol {
    std::string name;
    Elf64_Sym entry;
    /// Less than the whole name, if the rest only makes it unique here.
    size_t writtenLength = StringRef::npos;
  };

  unsigned addSection(const Twine &name, Elf64_Shdr header, Bytes data = {});
  void addRelocations(unsigned section, const Twine &name,
                      ArrayRef<Relocation> relocations);
  unsigned addSegment(const Twine &name, Elf64_Shdr header,
                      const Segment &segment);
  Elf64_Shdr getBankHeader(unsigned bank, unsigned text = 0) const;
  void addNotes();
  void addModuleSegments();
  FunctionSections addFunctionSections(const Function &function);

  void addSymbol(StringRef name, uint8_t binding, uint8_t type,
                 Elf64_Sym entry);
  void addSymbols();
  void numberSymbols();
  uint32_t getSymbol(StringRef name) const { return symbolIndices.at(name); }

  void fillAttributes(const Function &function, FunctionSections own);
  void addParameters(Bytes &bytes, const Function &kernel) const;
  void addKernelAttributes(Bytes &bytes, const Function &kernel) const;
  void addSamplerAttributes(Bytes &bytes) const;
  void addCallGraph();
  void addUnifiedEntries(StringRef name, SectionType type, SymbolFlag flag,
                         ArrayRef<UnifiedSymbol> unified);
  void fillRelocations();
  Elf64_Ehdr getHeader() const;
  Bytes layOut();

  const Cubin &cubin;
  const TargetInfo &target;
  StringMap<SmallVector<const Reference *>> referencesByKernel;
  std::vector<Section> sections;
  std::vector<FunctionSections> functionSections;
  std::array<unsigned, numSegmentKinds> segmentSections = {};
  std::vector<std::pair<unsigned, std::vector<Relocation>>> relocationSections;
  unsigned moduleInfo = 0, targetNote = 0, sharedSection = 0;
  std::vector<Symbol> symbols;
  StringMap<uint32_t> symbolIndices;
};

//===----------------------------------------------------------------------===//
// Sections
//===----------------------------------------------------------------------===//

unsigned Writer::addSection(const Twine &name, Elf64_Shdr header, Bytes data) {
  sections.push_back({header, std::move(data)});
  Bytes &names = sections[SectionNames].data;
  sections.back().header.sh_name = names.size();
  appendString(names, name.str());
  return sections.size() - 1;
}

void Writer::addRelocations(unsigned section, const Twine &name,
                            ArrayRef<Relocation> relocations) {
  for (bool hasAddend : {true, false}) {
    std::vector<Relocation> list;
    copy_if(relocations, std::back_inserter(list), [&](const Relocation &each) {
      return hasAddend == (each.addend || !target.cubin.omitsZeroAddends);
    });
    if (list.empty())
      continue;
    relocationSections.emplace_back(
        addSection(
            (hasAddend ? ".rela" : ".rel") + name,
            {.sh_type = hasAddend ? SHT_RELA : SHT_REL,
             .sh_flags = SHF_INFO_LINK,
             .sh_link = SymbolTable,
             .sh_info = section,
             .sh_addralign = 8,
             .sh_entsize = hasAddend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)}),
        std::move(list));
  }
}

unsigned Writer::addSegment(const Twine &name, Elf64_Shdr header,
                            const Segment &segment) {
  header.sh_size = segment.size;
  header.sh_addralign = segment.alignment;
  Bytes data = segment.data;
  if (!is_contained<uint32_t>({SHT_NOBITS, ZeroedGlobalSection, SharedSection},
                              header.sh_type))
    data.resize(segment.size);
  unsigned index = addSection(name, header, std::move(data));
  addRelocations(index, name, segment.relocations);
  return index;
}

Elf64_Shdr Writer::getBankHeader(unsigned bank, unsigned text) const {
  return {.sh_type =
              cubin.isRelocatable ? ConstantBank0Section + bank : SHT_PROGBITS,
          .sh_flags = SHF_ALLOC | (text ? SHF_INFO_LINK : 0u),
          .sh_info = text};
}

void Writer::addNotes() {
  // Its version, then where the tool's name and three empty strings start.
  Bytes tool;
  append(tool, std::array<uint32_t, 6>{2, 0, 1, 0, 0, 0}, "\0ptxopt");
  unsigned toolNote = addSection(
      ".note.nv.tkinfo",
      {.sh_type = SHT_NOTE, .sh_flags = 0x2000000, .sh_addralign = 4},
      getNote(2000, tool));

  unsigned compatibilitySection = 0;
  if (target.cubin.hasCompatibilitySection) {
    Bytes compatibility;
    addAttribute(compatibility, Attribute::ArchSpecific, AttributeHeader::Byte,
                 target.isArchSpecific);
    addAttribute(compatibility, Attribute::InstructionClass,
                 AttributeHeader::Byte, 1);
    compatibilitySection = addSection(
        ".nv.compat", {.sh_type = CompatibilitySection, .sh_addralign = 4},
        compatibility);
  }

  // Its version, the PTX target and the toolkit's version.
  Bytes versions;
  append(versions, uint16_t(2), uint16_t(cubin.virtualSM), uint32_t(130));
  targetNote = addSection(
      ".note.nv.cuinfo",
      {.sh_type = SHT_NOTE,
       .sh_flags = 0x1000000 | (compatibilitySection ? SHF_INFO_LINK : 0u),
       .sh_link = toolNote,
       .sh_info = compatibilitySection,
       .sh_addralign = 4},
      getNote(1000, versions));
}

void Writer::addModuleSegments() {
  bool isObject = cubin.isRelocatable;
  const Elf64_Shdr headers[] = {
      getBankHeader(3),
      getBankHeader(4),
      {.sh_type = isObject ? uint32_t(InitializedGlobalSection) : SHT_PROGBITS,
       .sh_flags = SHF_ALLOC | SHF_WRITE},
      {.sh_type = isObject ? uint32_t(ZeroedGlobalSection) : SHT_NOBITS,
       .sh_flags = SHF_ALLOC | SHF_WRITE},
      {.sh_type = UnifiedDataSection, .sh_flags = SHF_ALLOC | SHF_WRITE}};
  for (unsigned kind = 0; kind != numSegmentKinds; ++kind)
    if (cubin.segments[kind].size)
      segmentSections[kind] =
          addSegment(segmentNames[kind], headers[kind], cubin.segments[kind]);

  Segment shared;
  for (const UnplacedVariable &variable : cubin.unplacedVariables)
    if (variable.linkage) {
      shared.size = alignTo(shared.size, variable.alignment) +
                    std::max<uint64_t>(variable.size, 1);
      shared.alignment = std::max(shared.alignment, variable.alignment);
    }
  if (shared.size)
    sharedSection = addSegment(
        ".nv_debug.shared",
        {.sh_type = SharedSection, .sh_flags = SHF_ALLOC | SHF_WRITE}, shared);
}

Writer::FunctionSections Writer::addFunctionSections(const Function &function) {
  StringRef name = function.name;
  FunctionSections own;
  uint64_t flags = SHF_ALLOC | SHF_EXECINSTR;
  if (cubin.format == Format::Cuda12)
    flags |= function.numBarriers << barrierCountShift;
  std::string textName = ".text." + function.name;
  Elf64_Shdr header{.sh_type = SHT_PROGBITS,
                    .sh_flags = flags,
                    .sh_link = SymbolTable,
                    .sh_addralign = codeAlignment};
  if (function.isStub) {
    textName = ".nv.uft.rel." + function.callees.front();
    header.sh_type = StubSection;
    header.sh_entsize = function.text.size();
  }
  own.text = addSection(textName, header, function.text);
  addRelocations(own.text, textName, function.relocations);
  own.info = addSection(".nv.info." + name, {.sh_type = InfoSection,
                                             .sh_flags = SHF_INFO_LINK,
                                             .sh_link = SymbolTable,
                                             .sh_info = own.text,
                                             .sh_addralign = 4});
  if (function.literals.size)
    addSegment(".nv.constant2." + name, getBankHeader(2, own.text),
               function.literals);
  if (!function.isKernel)
    return own;

  Segment bank{.size = target.bank0.parameters + function.getParameterBytes(),
               .relocations = function.handles};
  for (const Relocation &handle : function.handles)
    bank.size = std::max(bank.size, handle.offset + sizeof(uint32_t));
  own.parameters =
      addSegment(".nv.constant0." + name, getBankHeader(0, own.text), bank);
  if (function.sharedBytes && !cubin.isRelocatable)
    addSection(".nv.shared." + name,
               {.sh_type = SHT_NOBITS,
                .sh_flags = SHF_ALLOC | SHF_WRITE | SHF_INFO_LINK,
                .sh_size = function.sharedBytes + target.firstSharedAddress,
                .sh_info = own.text,
                .sh_addralign = 16});
  return own;
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

void Writer::addSymbol(StringRef name, uint8_t binding, uint8_t type,
                       Elf64_Sym entry) {
  entry.setBindingAndType(binding, type);
  symbols.push_back({name.str(), entry});
}

void Writer::addSymbols() {
  bool isObject = cubin.isRelocatable;
  uint8_t variableType = isObject ? unplacedObjectType : uint8_t(STT_OBJECT);
  addSymbol("", STB_LOCAL, STT_NOTYPE, {});
  if (isObject && target.cubin.hasUnifiedTables)
    for (StringRef name : unifiedTableSymbols)
      addSymbol(name, STB_WEAK, STT_OBJECT, {.st_size = sizeof(uint64_t)});
  for (auto [function, own] : zip(cubin.functions, functionSections)) {
    addSymbol(function.name, getBinding(function.linkage), STT_FUNC,
              {.st_other = uint8_t(function.isKernel ? KernelSymbol : 0),
               .st_shndx = uint16_t(own.text),
               .st_size = function.text.size()});
    for (const auto &[name, linkage] : function.aliases)
      addSymbol(name, getBinding(linkage), STT_FUNC,
                {.st_shndx = uint16_t(own.text)});
    if (own.parameters)
      addSymbol(".nv.constant0." + function.name, STB_LOCAL, STT_SECTION,
                {.st_shndx = uint16_t(own.parameters)});
    for (const Reference *reference :
         referencesByKernel.lookup(function.name)) {
      addSymbol(reference->name, STB_LOCAL,
                textureType + uint8_t(reference->kind),
                {.st_shndx = uint16_t(own.text)});
      symbols.back().writtenLength = reference->name.find('.');
    }
  }
  for (const Variable &variable : cubin.variables) {
    uint8_t flags = variable.isManaged ? ManagedSymbol : 0;
    if (isObject)
      flags |= variable.segment <= SegmentKind::Addresses ? ConstantSymbol
                                                          : GlobalSymbol;
    addSymbol(
        variable.name, getBinding(variable.linkage), variableType,
        {.st_other = flags,
         .st_shndx = uint16_t(segmentSections[unsigned(variable.segment)]),
         .st_value = variable.offset,
         .st_size = variable.size});
  }
  for (const std::string &name : cubin.externFunctions)
    addSymbol(name, STB_GLOBAL, STT_FUNC,
              {.st_other = uint8_t(is_contained(cubin.launchedKernels, name)
                                       ? KernelSymbol
                                       : 0)});
  for (const UnplacedVariable &variable : cubin.unplacedVariables) {
    constexpr uint8_t flagsBySpace[] = {GlobalSymbol, ConstantSymbol,
                                        SharedSymbol};
    bool isDefined = variable.linkage.has_value();
    addSymbol(
        variable.name, getBinding(variable.linkage.value_or(Linkage::Visible)),
        variableType,
        {.st_other = uint8_t(flagsBySpace[unsigned(variable.space)] |
                             (variable.isManaged ? ManagedSymbol : 0) |
                             (variable.isUnified ? UnifiedVariableSymbol : 0)),
         .st_shndx = uint16_t(isDefined ? sharedSection : 0),
         .st_value = isDefined ? variable.alignment : 0,
         .st_size = variable.size});
  }
  for (const Reference &reference : cubin.references)
    if (reference.kernel.empty())
      addSymbol(reference.name, STB_GLOBAL,
                textureType + uint8_t(reference.kind), {});
  for (const std::string &name : cubin.descriptorSizes)
    addSymbol(name, STB_WEAK, STT_OBJECT, {.st_size = sizeof(uint32_t)});
}

void Writer::numberSymbols() {
  auto firstGlobal =
      std::ranges::stable_partition(symbols, [](const Symbol &symbol) {
        return symbol.entry.getBinding() == STB_LOCAL;
      }).begin();
  sections[SymbolTable].header.sh_info = firstGlobal - symbols.begin();
  Bytes &names = sections[SymbolNames].data;
  for (auto [index, symbol] : enumerate(symbols)) {
    symbolIndices[symbol.name] = index;
    symbol.entry.st_name = names.size();
    appendString(names,
                 StringRef(symbol.name).take_front(symbol.writtenLength));
  }
}

//===----------------------------------------------------------------------===//
// Sections that name symbols
//===----------------------------------------------------------------------===//

void Writer::addParameters(Bytes &bytes, const Function &kernel) const {
  bool isSmall = kernel.getParameterBytes() <= maxSmallParameterBytes;
  auto add = [&](uint32_t ordinal, Parameter parameter, uint32_t symbol = 0,
                 uint32_t space = 0) {
    addAttribute(
        bytes, isSmall ? Attribute::SmallParameter : Attribute::LargeParameter,
        {symbol, ordinal | parameter.offset << 16,
         isSmall ? parameter.size << parameterSizeShift | 0x1f000 | space << 8
                 : parameter.size | space << 24});
  };
  constexpr uint32_t spacesByKind[] = {6, 8, 7};
  SmallDenseSet<uint32_t> taken;
  for (const Reference *reference : referencesByKernel.lookup(kernel.name)) {
    taken.insert(reference->ordinal);
    add(reference->ordinal, {referenceParameterOffset, 0},
        getSymbol(reference->name), spacesByKind[unsigned(reference->kind)]);
  }
  uint32_t ordinal = 0;
  for (const Parameter &parameter : kernel.parameters) {
    while (taken.contains(ordinal))
      ++ordinal;
    add(ordinal++, parameter);
  }
}

void Writer::addKernelAttributes(Bytes &bytes, const Function &kernel) const {
  if (target.cubin.flagsWorkaround)
    addAttribute(bytes, Attribute::Workaround2861232, AttributeHeader::Flag);
  addParameters(bytes, kernel);
  uint32_t parameterBytes = kernel.getParameterBytes();
  if (parameterBytes) {
    addAttribute(bytes, Attribute::ParameterBytes, AttributeHeader::Half,
                 parameterBytes);
    addAttribute(bytes, Attribute::ParameterBank,
                 {getSymbol(".nv.constant0." + kernel.name),
                  target.bank0.parameters | parameterBytes << 16});
  }
  addAttribute(bytes, Attribute::RegisterLimit, AttributeHeader::Half,
               kernel.registerLimit);
  if (kernel.changesRegisterCount)
    addAttribute(bytes, Attribute::ChangesRegisterCount, AttributeHeader::Flag);
  if (kernel.maxThreads)
    addAttribute(bytes, Attribute::MaxThreads, *kernel.maxThreads);
  if (kernel.requiredThreads)
    addAttribute(bytes, Attribute::RequiredThreads, *kernel.requiredThreads);
  if (kernel.requiredCluster)
    addAttribute(bytes, Attribute::RequiredCluster, *kernel.requiredCluster);
  if (kernel.gridCountsClusters)
    addAttribute(bytes, Attribute::GridCountsClusters, AttributeHeader::Flag);
  if (kernel.isExplicitCluster)
    addAttribute(bytes, Attribute::ExplicitCluster, AttributeHeader::Flag);
  if (kernel.maxClusterRank)
    addAttribute(bytes, Attribute::MaxClusterRank, *kernel.maxClusterRank);
  if (!kernel.handles.empty())
    for (Attribute bank :
         {Attribute::TextureHandleBank, Attribute::SurfaceHandleBank})
      addAttribute(bytes, bank, AttributeHeader::Byte, 0);
}

void Writer::addSamplerAttributes(Bytes &bytes) const {
  addAttribute(bytes, Attribute::SeparateSamplers, AttributeHeader::Flag);
  for (const Reference &sampler : cubin.references) {
    if (sampler.kind != Reference::Kind::Sampler || !sampler.kernel.empty())
      continue;
    uint32_t symbol = getSymbol(sampler.name);
    addAttribute(bytes, Attribute::SamplerModes,
                 {symbol, support::endian::read32le(sampler.modes.data())});
    if (sampler.modes.back() != Reference::unset)
      addAttribute(bytes, Attribute::ForcesUnnormalized,
                   {symbol, sampler.modes.back()});
  }
}

void Writer::fillAttributes(const Function &function, FunctionSections own) {
  uint32_t symbol = getSymbol(function.name);
  sections[own.text].header.sh_info = symbol;
  if (target.cubin.countsRegistersInSections)
    sections[own.text].header.sh_info |= function.numRegisters
                                         << registerCountShift;

  Bytes &common = sections[moduleInfo].data;
  addAttribute(common, Attribute::Registers, {symbol, function.numRegisters});
  addAttribute(common, Attribute::FrameBytes, {symbol, function.frameBytes});
  if (function.isKernel && !cubin.isRelocatable)
    addAttribute(common, Attribute::StackBytes, {symbol, function.stackBytes});

  Bytes &bytes = sections[own.info].data;
  if (function.isKernel)
    addKernelAttributes(bytes, function);
  if (function.readsBlockIndexZ)
    addAttribute(bytes, Attribute::ReadsBlockIndexZ, AttributeHeader::Flag);
  if (function.isStub)
    addAttribute(bytes, Attribute::StubKind, AttributeHeader::Half, 1);
  if (function.numBarriers && cubin.format == Format::Cuda13)
    addAttribute(bytes, Attribute::Barriers, AttributeHeader::Byte,
                 function.numBarriers);
  std::vector<uint32_t> words;
  for (const std::string &name : function.externs)
    words.push_back(getSymbol(name));
  addAttribute(bytes, Attribute::Externs, words);
  addAttribute(bytes, Attribute::Exits, function.exits);
  words.clear();
  for (const IndirectBranch &branch : function.indirectBranches) {
    words.insert(words.end(),
                 {branch.offset, 0, uint32_t(branch.targets.size())});
    append_range(words, branch.targets);
  }
  // Only nvdisasm reads this, and it cannot be split.
  if (words.size() * sizeof(uint32_t) <= UINT16_MAX)
    addAttribute(bytes, Attribute::IndirectBranches, words);
  // cuobjdump stops at an empty section.
  if (bytes.empty() || target.cubin.alwaysNamesToolkit)
    addAttribute(bytes, Attribute::ToolkitVersion,
                 {cubin.format == Format::Cuda13 ? 130U : 120U});
}

/// An indirect call may reach each function whose address is taken and that has
/// its prototype.
void Writer::addCallGraph() {
  StringMap<uint32_t> offsets;
  auto getPrototype = [&](StringRef text) {
    Bytes &names = sections[SymbolNames].data;
    auto [entry, isNew] =
        offsets.try_emplace(text.empty() ? "#v" : text, names.size());
    if (isNew)
      appendString(names, entry->getKey());
    return entry->second;
  };
  Bytes graph;
  append(graph, 0, CallGraphPart::Calls);
  for (const Function &function : cubin.functions) {
    for (const std::string &callee : function.callees)
      append(graph, getSymbol(function.name), getSymbol(callee));
    for (const auto &[alias, _] : function.aliases)
      append(graph, getSymbol(alias), getSymbol(function.name));
  }
  append(graph, 0, CallGraphPart::AddressTaken);
  for (const std::string &name : cubin.addressTaken) {
    auto known = cubin.prototypes.find(name);
    append(graph, getSymbol(name),
           getPrototype(known == cubin.prototypes.end() ? "" : known->second));
  }
  for (const std::string &name : cubin.launchedKernels)
    append(graph, getSymbol(name), uint32_t(0));
  append(graph, 0, CallGraphPart::IndirectCallers);
  for (const Function &function : cubin.functions) {
    SmallSetVector<uint32_t, 4> called;
    for (StringRef prototype : function.indirectPrototypes)
      called.insert(getPrototype(prototype));
    if (function.callsIndirectly && called.empty())
      called.insert(getPrototype(""));
    for (uint32_t prototype : called)
      append(graph, getSymbol(function.name), prototype);
  }

  // nvlink drops a function unless code that it keeps, or data, refers to it.
  // The driver reads this part too, for the kernels that device code launches.
  append(graph, 0, CallGraphPart::References);
  StringSet<> functions(from_range, cubin.addressTaken);
  functions.insert_range(cubin.launchedKernels);
  SmallVector<StringRef> inTable;
  for (const Relocation &slot : cubin[SegmentKind::Addresses].relocations)
    if (functions.contains(slot.symbol))
      inTable.push_back(slot.symbol);
  for (const Function &function : cubin.functions) {
    SmallSetVector<StringRef, 4> referenced(from_range, cubin.launchedKernels);
    if (function.callsIndirectly)
      referenced.insert_range(inTable);
    for (const Relocation &relocation : function.relocations)
      if (relocation.kind != Relocation::CallTarget &&
          functions.contains(relocation.symbol))
        referenced.insert(relocation.symbol);
    for (StringRef name : referenced)
      append(graph, getSymbol(function.name), getSymbol(name));
  }
  addSection(".nv.callgraph",
             {.sh_type = CallGraphSection,
              .sh_link = SymbolTable,
              .sh_addralign = 4,
              .sh_entsize = 8},
             graph);

  // Another object may take the address of its weak copy of such a function.
  Bytes prototypes;
  for (const Function &function : cubin.functions)
    if (auto known = cubin.prototypes.find(function.name);
        cubin.isRelocatable && known != cubin.prototypes.end() &&
        !function.isKernel && !functions.contains(function.name))
      append(prototypes, getSymbol(function.name), getPrototype(known->second));
  if (!prototypes.empty())
    addSection(".nv.prototype",
               {.sh_type = PrototypeSection,
                .sh_link = SymbolTable,
                .sh_addralign = 4,
                .sh_entsize = 8},
               prototypes);
}

void Writer::addUnifiedEntries(StringRef name, SectionType type,
                               SymbolFlag flag,
                               ArrayRef<UnifiedSymbol> unified) {
  if (unified.empty())
    return;
  Bytes entries;
  for (const UnifiedSymbol &each : unified) {
    uint32_t index = getSymbol(each.name);
    Elf64_Sym &symbol = symbols[index].entry;
    symbol.st_other |= flag;
    append(entries, UnifiedEntry{.symbol = index,
                                 .offset = symbol.st_value,
                                 .id = each.id});
  }
  addSection(name,
             {.sh_type = type,
              .sh_link = SymbolTable,
              .sh_addralign = alignof(UnifiedEntry),
              .sh_entsize = sizeof(UnifiedEntry)},
             entries);
}

void Writer::fillRelocations() {
  for (const auto &[section, relocations] : relocationSections)
    for (const Relocation &relocation : relocations) {
      Elf64_Rela entry{.r_offset = relocation.offset,
                       .r_addend = relocation.addend};
      entry.setSymbolAndType(getSymbol(relocation.symbol),
                             relocation.kind == Relocation::CallTarget
                                 ? target.cubin.callRelocation
                                 : relocation.kind);
      if (sections[section].header.sh_type == SHT_RELA)
        append(sections[section].data, entry);
      else
        append(sections[section].data, Elf64_Rel{entry.r_offset, entry.r_info});
    }
}

//===----------------------------------------------------------------------===//
// The file
//===----------------------------------------------------------------------===//

Elf64_Ehdr Writer::getHeader() const {
  Elf64_Ehdr header{
      .e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = uint16_t(cubin.isRelocatable ? ET_REL : ET_EXEC),
      .e_machine = EM_CUDA,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = uint16_t(sections.size()),
      .e_shstrndx = SectionNames};
  if (cubin.format == Format::Cuda13) {
    // LLVM 22 has ELFOSABI_CUDA_V2 as decimal 41.
    header.e_ident[EI_OSABI] = 0x41;
    header.e_ident[EI_ABIVERSION] = ELFABIVERSION_CUDA_V2;
    header.e_version = EV_CURRENT;
    header.e_flags = 4 | target.version << EF_CUDA_SM_OFFSET | targetNote << 24;
    return header;
  }
  header.e_ident[EI_OSABI] = ELFOSABI_CUDA;
  header.e_ident[EI_ABIVERSION] = ELFABIVERSION_CUDA_V1;
  // The toolkit's version: 12.0.
  header.e_version = 120;
  header.e_flags = target.version |
                   (cubin.hasSeparateSamplers ? EF_CUDA_TEXMODE_INDEPENDANT
                                              : EF_CUDA_TEXMODE_UNIFIED) |
                   EF_CUDA_64BIT_ADDRESS |
                   (target.isArchSpecific ? EF_CUDA_ACCELERATORS_V1 : 0u) |
                   cubin.virtualSM << 16;
  return header;
}

Bytes Writer::layOut() {
  constexpr uint64_t maxFileAlignment = codeAlignment;
  Bytes file(sizeof(Elf64_Ehdr));
  for (auto &[header, data] : drop_begin(sections)) {
    file.resize(
        alignTo(file.size(), std::min(header.sh_addralign, maxFileAlignment)));
    header.sh_offset = file.size();
    if (!data.empty())
      header.sh_size = data.size();
    append_range(file, data);
  }
  file.resize(alignTo(file.size(), alignof(Elf64_Shdr)));
  Elf64_Ehdr header = getHeader();
  header.e_shoff = file.size();
  std::memcpy(file.data(), &header, sizeof(header));
  for (const Section &section : sections)
    append(file, section.header);
  return file;
}

Bytes Writer::write() {
  sections.resize(1);
  addSection(".shstrtab", {.sh_type = SHT_STRTAB, .sh_addralign = 1}, {0});
  addSection(".strtab", {.sh_type = SHT_STRTAB, .sh_addralign = 1});
  addSection(".symtab", {.sh_type = SHT_SYMTAB,
                         .sh_link = SymbolNames,
                         .sh_addralign = 8,
                         .sh_entsize = sizeof(Elf64_Sym)});
  if (cubin.format == Format::Cuda13)
    addNotes();
  moduleInfo = addSection(
      ".nv.info",
      {.sh_type = InfoSection, .sh_link = SymbolTable, .sh_addralign = 4});
  for (const Function &function : cubin.functions)
    functionSections.push_back(addFunctionSections(function));
  addModuleSegments();
  addSymbols();
  if (!cubin.files.empty()) {
    Bytes strings;
    addSegment(".debug_line", {.sh_type = SHT_PROGBITS},
               buildLineTable(cubin, strings));
    uint16_t section =
        addSection(debugStringsName,
                   {.sh_type = SHT_PROGBITS, .sh_addralign = 1}, strings);
    addSymbol(debugStringsName, STB_LOCAL, STT_SECTION, {.st_shndx = section});
  }
  numberSymbols();
  for (auto [function, own] : zip(cubin.functions, functionSections))
    fillAttributes(function, own);
  if (cubin.hasSeparateSamplers)
    addSamplerAttributes(sections[moduleInfo].data);
  addCallGraph();
  addUnifiedEntries(".nv.uft.entry", UnifiedFunctionsSection,
                    UnifiedFunctionSymbol, cubin.unifiedFunctions);
  addUnifiedEntries(".nv.udt.entry", UnifiedVariablesSection,
                    UnifiedVariableSymbol, cubin.unifiedVariables);
  fillRelocations();
  for (const Symbol &symbol : symbols)
    append(sections[SymbolTable].data, symbol.entry);
  return layOut();
}

} // namespace

std::vector<uint8_t> write(const Cubin &cubin) { return Writer(cubin).write(); }

} // namespace ptxopt::cubin
