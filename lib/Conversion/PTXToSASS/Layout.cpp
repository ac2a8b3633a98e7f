//===- Layout.cpp - Where variables and literals lie ----------------------===//
//
// Variables lie in the order of the module. A kernel has only the shared ones
// that it or its callees use. A device function is compiled once, so those that
// any device function uses come first, at the same offsets in every kernel.
//
//===----------------------------------------------------------------------===//

#include "Layout.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Endian.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr uint64_t portableSharedBytes = 48 * 1024;
static constexpr uint64_t maxSharedBytes = 227 * 1024;
static constexpr uint64_t maxFrameBytes = 512 * 1024;
/// Leaves most of the table to addresses, which have no other way in.
static constexpr unsigned maxLiterals = 1024;
static constexpr unsigned slotBytes = 8;
/// Leaves numbers for spill slots.
static constexpr unsigned maxObjects = 1 << 14;

static void sortInModuleOrder(SmallVectorImpl<ptx::GlobalOp> &variables) {
  llvm::sort(variables,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  variables.erase(llvm::unique(variables), variables.end());
}

/// Puts `variable` after `end`, and gives the new end.
uint64_t Layout::place(Operation *variable, Space space, uint64_t end,
                       uint64_t size, uint64_t alignment) {
  end = llvm::alignTo(end, std::max<uint64_t>(alignment, 1));
  places[variable] = {space, uint32_t(end),
                      uint16_t(numObjects < maxObjects ? ++numObjects : 0)};
  return end + std::min<uint64_t>(size, UINT32_MAX);
}

void Layout::collectUses(ptx::FuncOp function) {
  Uses &found = uses[function];
  for (Block &block : function.getBody()) {
    for (ptx::Inst inst : ptx::getInsts(block)) {
      Operation *named = inst.getSymbol()
                             ? symbols.lookup(inst.getSymbol().getAttr())
                             : nullptr;
      if (inst.is(ptx::Opcode::Local))
        found.locals.push_back(inst);
      else if (inst.is(ptx::Opcode::Call) && !named)
        found.callsIndirectly = true;
      else if (inst.is(ptx::Opcode::Call))
        found.callees.push_back(cast<ptx::FuncOp>(named));
      else if (auto variable = dyn_cast_if_present<ptx::GlobalOp>(named);
               variable && variable.getStateSpace() == ptx::Mod::Shared)
        found.shared.push_back(variable);
      else if (needsGeneralExchange(inst))
        generalExchanges.insert(inst.getOpcode());
    }
  }
  sortInModuleOrder(found.shared);
}

SmallVector<ptx::GlobalOp> Layout::getSharedOfCallees(ptx::FuncOp kernel) {
  SmallVector<ptx::GlobalOp> shared;
  if (commonShared.empty())
    return shared;
  llvm::SetVector<Operation *> reached;
  reached.insert(kernel);
  bool reachesAll = false;
  for (unsigned index = 0; index < reached.size(); ++index) {
    const Uses &found = uses.at(reached[index]);
    if (index)
      shared.append(found.shared);
    reached.insert_range(found.callees);
    if (found.callsIndirectly && !std::exchange(reachesAll, true))
      for (ptx::FuncOp function : module.getOps<ptx::FuncOp>())
        if (!function.getKernel())
          reached.insert(function);
  }
  return shared;
}

SmallVector<ptx::GlobalOp> Layout::getStaticShared(ptx::FuncOp kernel) {
  SmallVector<ptx::GlobalOp> used = getSharedOfCallees(kernel);
  used.append(uses.at(kernel).shared);
  llvm::erase_if(used, [](ptx::GlobalOp each) { return each.isExternal(); });
  sortInModuleOrder(used);
  return used;
}

/// Each follows the earlier ones that some kernel or function has together with
/// it.
void Layout::placeCommonShared() {
  DenseMap<Operation *, SmallVector<unsigned>> users;
  SmallVector<uint64_t> ends;
  for (ptx::FuncOp function : module.getOps<ptx::FuncOp>()) {
    for (ptx::GlobalOp variable : function.getKernel()
                                      ? getStaticShared(function)
                                      : uses.at(function).shared)
      users[variable].push_back(ends.size());
    ends.push_back(0);
  }
  for (ptx::GlobalOp variable : module.getOps<ptx::GlobalOp>()) {
    if (!commonShared.contains(variable) || variable.isExternal())
      continue;
    uint64_t end = 0;
    for (unsigned user : users[variable])
      end = std::max(end, ends[user]);
    end = place(variable, Space::Shared, end, variable.getSize(),
                variable.getAlignment());
    for (unsigned user : users[variable])
      ends[user] = end;
  }
}

/// Gives where the static variables of `kernel` end.
uint64_t Layout::placeStaticShared(ptx::FuncOp kernel) {
  SmallVector<ptx::GlobalOp> used = getStaticShared(kernel);
  uint64_t end = 0;
  for (ptx::GlobalOp variable : used)
    if (commonShared.contains(variable))
      end = places.at(variable).offset + variable.getSize();
  for (ptx::GlobalOp variable : used)
    if (!commonShared.contains(variable))
      end = place(variable, Space::Shared, end, variable.getSize(),
                  variable.getAlignment());
  return end;
}

static bool hasDynamic(ArrayRef<ptx::GlobalOp> shared) {
  return llvm::any_of(shared,
                      [](ptx::GlobalOp each) { return each.isExternal(); });
}

LogicalResult Layout::placeVariables() {
  for (ptx::FuncOp function : module.getOps<ptx::FuncOp>()) {
    collectUses(function);
    if (!function.getKernel())
      commonShared.insert_range(uses.at(function).shared);
  }

  for (ptx::GlobalOp variable : module.getOps<ptx::GlobalOp>()) {
    uint64_t size = variable.getSize(), alignment = variable.getAlignment();
    ptx::Mod space = variable.getStateSpace();
    if (space == ptx::Mod::Const) {
      if (variable.isExternal() && !isRelocatable)
        return variable.emitError("unresolved extern variable '")
               << variable.getName() << "'";
      constantBytes =
          place(variable, Space::Constant, constantBytes, size, alignment);
      if (constantBytes > bankBytes)
        return variable.emitError("the constant variables take more than ")
               << bankBytes << " bytes";
    } else if (space == ptx::Mod::Shared && variable.isExternal()) {
      dynamicShared.push_back(variable);
      dynamicAlignment = std::max(dynamicAlignment, alignment);
    } else if (variable.isReference()) {
      places[variable] = {.space = Space::Global, .reference = space};
    }
  }
  placeCommonShared();
  numCommonObjects = numObjects;

  for (ptx::FuncOp kernel : module.getOps<ptx::FuncOp>())
    if (kernel.getKernel() && hasDynamic(getSharedOfCallees(kernel)))
      commonDynamicOffset =
          std::max(commonDynamicOffset, placeStaticShared(kernel));
  return success();
}

LogicalResult Layout::enterFunction(ptx::FuncOp source, FuncOp function) {
  numObjects = numCommonObjects;
  const Uses &found = uses.at(source);
  bool isKernel = source.getKernel();
  uint64_t sharedBytes = isKernel ? placeStaticShared(source) : 0;
  bool sharesDynamic = isKernel ? hasDynamic(getSharedOfCallees(source))
                                : hasDynamic(found.shared);
  if (sharesDynamic || hasDynamic(found.shared)) {
    function.setDynamicShared(true);
    // All the dynamic arrays are one object.
    sharedBytes = place(dynamicShared[0], Space::Shared,
                        sharesDynamic ? commonDynamicOffset : sharedBytes,
                        /*size=*/0, dynamicAlignment);
    Place start = places.at(dynamicShared[0]);
    for (ptx::GlobalOp variable : dynamicShared)
      places[variable] = start;
  }
  auto target = module->getAttrOfType<StringAttr>("ptxopt.target");
  uint64_t limit =
      target && target == "sm_90a" ? maxSharedBytes : portableSharedBytes;
  if (sharedBytes > limit)
    return source.emitError("'")
           << source.getName() << "' uses too much shared data (" << sharedBytes
           << " bytes, " << limit << " at most)";
  if (isKernel && sharedBytes)
    function.setSharedBytes(sharedBytes);

  uint64_t frameBytes = 0;
  for (ptx::Inst local : found.locals) {
    uint32_t alignment =
        std::min(local.getLocalAlignment(), getFrameAlignment(function));
    uint32_t slack = local.getLocalAlignment() - alignment;
    frameBytes = place(local, Space::Local, frameBytes,
                       uint64_t(local.getLocalSize()) + slack, alignment);
    if (frameBytes > maxFrameBytes)
      return local.emitError("the local variables take more than ")
             << maxFrameBytes << " bytes";
  }
  if (frameBytes)
    function.setFrameBytes(frameBytes);
  return success();
}

Place Layout::getPlace(ptx::Inst inst) const {
  Operation *variable = inst.is(ptx::Opcode::Local)
                            ? inst.getOperation()
                            : symbols.lookup(inst.getSymbol().getAttr());
  Place place = places.lookup_or(variable, Place{Space::Global});
  if (isRelocatable &&
      (place.space == Space::Shared || place.space == Space::Constant))
    return {place.space, 0, place.object, /*isLinked=*/true};
  return place;
}

std::optional<Operand> Layout::getSlot(Attribute key) {
  uint32_t end = slots.size() * slotBytes;
  if (end == bankBytes && !slots.contains(key))
    return std::nullopt;
  return Operand::constant(tableBank,
                           slots.try_emplace(key, end).first->second);
}

std::optional<Operand> Layout::getAddressSlot(FlatSymbolRefAttr symbol) {
  return getSlot(symbol);
}

std::optional<Operand> Layout::getLiteral(uint64_t bits) {
  Attribute key = mlir::Builder(module).getI64IntegerAttr(bits);
  if (!slots.contains(key) && ++numLiterals > maxLiterals)
    return std::nullopt;
  return getSlot(key);
}

FlatSymbolRefAttr Layout::getDriverFunction(StringRef name) {
  OpBuilder builder(module.getContext());
  if (!symbols.lookup(name))
    symbols.insert(FuncOp::create(builder, module.getLoc(), name));
  return FlatSymbolRefAttr::get(module.getContext(), name);
}

FlatSymbolRefAttr Layout::getDriverConstant(StringRef name) {
  OpBuilder builder(module.getContext());
  if (!symbols.lookup(name)) {
    auto constant = GlobalOp::create(builder, module.getLoc(), name, /*size=*/4,
                                     /*alignment=*/4);
    constant.setLinkage("extern");
    symbols.insert(constant);
  }
  return FlatSymbolRefAttr::get(module.getContext(), name);
}

void Layout::replace(ptx::GlobalOp variable) {
  OpBuilder builder(variable);
  auto global = GlobalOp::create(builder, variable.getLoc(), variable.getName(),
                                 variable.getSize(), variable.getAlignment());
  global.setLinkageAttr(variable.getLinkageAttr());
  global.setManagedAttr(variable.getManagedAttr());
  global.setDataAttr(variable.getDataAttr());
  global.setRelocationsAttr(variable.getRelocationsAttr());
  if (variable.getStateSpace() == ptx::Mod::Const) {
    global.setBank(variableBank);
    global.setOffset(places.at(variable).offset);
  } else if (variable.getStateSpace() == ptx::Mod::Shared) {
    global->setAttr("shared", builder.getUnitAttr());
  } else if (variable.isReference()) {
    global->setAttr("reference", variable.getSpaceAttr());
    global.removeLinkageAttr();
  }
}

void Layout::createTable() {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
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
  auto table = GlobalOp::create(builder, module.getLoc(), "ptxopt.table",
                                data.size(), slotBytes);
  table.setBank(tableBank);
  if (numLiterals)
    table.setData(data);
  if (!relocations.empty())
    table.setRelocationsAttr(builder.getArrayAttr(relocations));
}

void Layout::replaceVariables() {
  for (auto variable :
       llvm::make_early_inc_range(module.getOps<ptx::GlobalOp>())) {
    if (variable.getStateSpace() != ptx::Mod::Shared || isRelocatable)
      replace(variable);
    variable.erase();
  }
  if (!slots.empty())
    createTable();
}
