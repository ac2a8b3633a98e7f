//===- InstProperties.cpp - An instruction's property as an attribute -----===//
//
// The generic syntax and bytecode store it. Modifiers go by name, so that
// stored IR outlives changes to the table.
//
//===----------------------------------------------------------------------===//

#include "InstImpl.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/NamedNumbers.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static const StringRef rareNames[] = {prototypeName, stackOffsetName};

bool ptx::isRareAttribute(StringRef name) {
  return llvm::is_contained(rareNames, name);
}

template <typename Visitor>
static void visitMembers(InstProperties &properties, Visitor &visit) {
  visit("immediate", properties.immediate);
  visit(takenArgumentsName, properties.numTakenArguments);
  visit("guarded", properties.isGuarded);
  for (auto [index, offset] : llvm::enumerate(properties.offsets))
    visit("offset" + std::to_string(index), offset);
}

Attribute ptx::storeProperties(MLIRContext *context,
                               InstProperties properties) {
  Builder builder(context);
  NumberWriter writer{builder, properties.attributes.getAll()};
  visitMembers(properties, writer);
  writer.entries.append(
      "modifiers", builder.getStrArrayAttr(
                       llvm::map_to_vector(properties.modifiers, getKeyword)));
  SmallVector<int32_t> sizes(properties.sourceEnds.size());
  std::adjacent_difference(properties.sourceEnds.begin(),
                           properties.sourceEnds.end(), sizes.begin());
  while (!sizes.empty() && !sizes.back())
    sizes.pop_back();
  writer.entries.append("source_sizes", builder.getDenseI32ArrayAttr(sizes));
  if (properties.symbol)
    writer.entries.append("symbol", properties.symbol);
  return writer.finish();
}

static bool readModifiers(Modifiers &modifiers, ArrayAttr names) {
  if (!names || names.size() > Modifiers::capacity)
    return false;
  modifiers = {};
  for (Attribute name : names) {
    auto keyword = dyn_cast<StringAttr>(name);
    if (!keyword || lookUpMod(keyword) == Mod::None)
      return false;
    modifiers.add(lookUpMod(keyword));
  }
  return true;
}

/// Release 0.1 stored every number in one list, with the slots' ends last.
static bool readNumberList(InstProperties &properties, ArrayRef<int64_t> list) {
  size_t next = 0;
  auto read = [&](StringRef, auto &member) {
    if (next++ < list.size())
      member = list[next - 1];
  };
  visitMembers(properties, read);
  for (uint16_t &end : properties.sourceEnds)
    read("", end);
  return next == list.size();
}

static bool readProperties(InstProperties &properties, DictionaryAttr entries) {
  if (!entries || !readModifiers(properties.modifiers,
                                 entries.getAs<ArrayAttr>("modifiers")))
    return false;
  properties.symbol = entries.getAs<FlatSymbolRefAttr>("symbol");
  if (auto list = entries.getAs<DenseI64ArrayAttr>("numbers"))
    return readNumberList(properties, list);
  for (StringRef name : rareNames)
    if (Attribute value = entries.get(name))
      properties.attributes.set(name, value);
  auto sizes = entries.getAs<DenseI32ArrayAttr>("source_sizes");
  if (!sizes || sizes.size() > InstProperties::maxSources)
    return false;
  int64_t total = 0;
  for (auto [slot, end] : llvm::enumerate(properties.sourceEnds)) {
    int32_t size = slot < sizes.size() ? sizes[slot] : 0;
    if (size < 0 || (total += size) > UINT16_MAX)
      return false;
    end = total;
  }
  NumberReader reader{entries};
  visitMembers(properties, reader);
  return reader.isValid;
}

LogicalResult
ptx::loadProperties(InstProperties &properties, Attribute attribute,
                    function_ref<InFlightDiagnostic()> emitError) {
  if (!readProperties(properties, dyn_cast<DictionaryAttr>(attribute)))
    return emitError() << "malformed ptx instruction";
  return success();
}
