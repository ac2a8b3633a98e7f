//===- Requests.cpp - What code needs its module to hold ------------------===//

#include "Requests.h"
#include "PtxOpt/Target/Cubin/AddressTable.h"
#include "llvm/Support/Endian.h"

using namespace ptxopt;
using namespace ptxopt::sass;

using cubin::getTableOffset;
using cubin::getTableOperand;

static constexpr unsigned tableBank = cubin::tableBank, slotBytes = 8;
static constexpr unsigned maxSlots = cubin::maxTableBytes / slotBytes;
/// Leaves most of the first bank to addresses.
static constexpr unsigned maxLiterals = 1024;

std::optional<Operand> Requests::getSlot(Attribute key) {
  if (!slots.contains(key)) {
    bool isLiteral = isa<IntegerAttr>(key);
    if (slots.size() == maxSlots || (isLiteral && numLiterals == maxLiterals))
      return std::nullopt;
    numLiterals += isLiteral;
    slots.insert({key, slots.size() * slotBytes});
  }
  return getTableOperand(slots.lookup(key));
}

std::optional<Operand> Requests::getAddressSlot(FlatSymbolRefAttr symbol) {
  return getSlot(symbol);
}

std::optional<Operand> Requests::getLiteral(uint64_t bits) {
  return getSlot(mlir::Builder(context).getI64IntegerAttr(bits));
}

FlatSymbolRefAttr Requests::getDriverFunction(StringRef name) {
  driverFunctions.insert(StringAttr::get(context, name));
  return FlatSymbolRefAttr::get(context, name);
}

FlatSymbolRefAttr Requests::getDriverConstant(StringRef name) {
  driverConstants.insert(StringAttr::get(context, name));
  return FlatSymbolRefAttr::get(context, name);
}

LogicalResult Requests::merge(const Requests &other) {
  auto added = llvm::filter_to_vector(
      other.slots.keys(), [&](Attribute key) { return !slots.contains(key); });
  unsigned literals =
      numLiterals + llvm::count_if(added, llvm::IsaPred<IntegerAttr>);
  if (slots.size() + added.size() > maxSlots || literals > maxLiterals)
    return failure();
  for (Attribute key : added)
    getSlot(key);
  driverFunctions.insert_range(other.driverFunctions);
  driverConstants.insert_range(other.driverConstants);
  return success();
}

void Requests::moveSlots(FuncOp function, const Requests &merged) const {
  if (slots.empty())
    return;
  function.walk([&](Inst inst) {
    for (Operand &source : inst.getInstruction().sources) {
      std::optional<uint32_t> read = getTableOffset(source);
      if (!read)
        continue;
      auto [key, offset] = slots.begin()[*read / slotBytes];
      Operand moved =
          getTableOperand(*read + merged.slots.lookup(key) - offset);
      std::tie(source.bank, source.value) = std::tie(moved.bank, moved.value);
    }
  });
}

void Requests::createTable(OpBuilder &builder, Location location) const {
  SmallVector<int8_t> data(slots.size() * slotBytes);
  SmallVector<Attribute> relocations;
  for (auto [key, offset] : slots) {
    if (auto literal = dyn_cast<IntegerAttr>(key))
      llvm::support::endian::write64le(&data[offset], literal.getInt());
    else
      relocations.push_back(builder.getDictionaryAttr(
          {{"at", builder.getI64IntegerAttr(offset)},
           {"symbol", key},
           {"addend", builder.getI64IntegerAttr(0)}}));
  }
  // No PTX name has a dot.
  auto table = GlobalOp::create(builder, location, "ptxopt.table", data.size(),
                                slotBytes);
  table.setBank(tableBank);
  if (numLiterals)
    table.setData(data);
  if (!relocations.empty())
    table.setRelocationsAttr(builder.getArrayAttr(relocations));
}

void Requests::fulfill(ModuleOp module) const {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  for (StringAttr name : driverFunctions)
    if (!module.lookupSymbol(name))
      FuncOp::create(builder, module.getLoc(), name.getValue());
  for (StringAttr name : driverConstants)
    if (!module.lookupSymbol(name))
      GlobalOp::create(builder, module.getLoc(), name.getValue(), /*size=*/4,
                       /*alignment=*/4)
          .setLinkage("extern");
  if (!slots.empty())
    createTable(builder, module.getLoc());
}
