//===- Layout.cpp - Where variables and literals lie ----------------------===//
//
// Variables lie in the order of the module. A kernel has only the shared ones
// that it or its callees use. A device function is compiled once, so those that
// any device function uses come first, at the same offsets in every kernel.
//
//===----------------------------------------------------------------------===//

#include "Layout.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/SetVector.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr uint64_t portableSharedBytes = 48 * 1024;
static constexpr uint64_t maxSharedBytes = 227 * 1024;
static constexpr uint64_t maxFrameBytes = 512 * 1024;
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

Layout::Uses Layout::collectUses(ptx::FuncOp function) const {
  Uses found;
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
        found.generalExchanges.push_back(inst.getOpcode());
    }
  }
  return found;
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
  auto functions = llvm::to_vector(module.getOps<ptx::FuncOp>());
  std::vector<Uses> collected(functions.size());
  parallelFor(module.getContext(), 0, functions.size(), [&](size_t index) {
    collected[index] = collectUses(functions[index]);
  });
  for (auto [function, found] : llvm::zip_equal(functions, collected)) {
    sortInModuleOrder(found.shared);
    generalExchanges.insert_range(found.generalExchanges);
    if (!function.getKernel())
      commonShared.insert_range(found.shared);
    uses[function] = std::move(found);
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

LogicalResult Layout::placeVariables(ptx::FuncOp source, FuncOp function) {
  numObjects = numCommonObjects;
  Uses &found = uses[source];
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
  for (ptx::GlobalOp variable : found.shared)
    found.sharedPlaces[variable] = places.at(variable);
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
  if (place.space == Space::Shared)
    place = uses.at(inst->getParentOp()).sharedPlaces.at(variable);
  if (isRelocatable &&
      (place.space == Space::Shared || place.space == Space::Constant))
    return {place.space, 0, place.object, /*isLinked=*/true};
  return place;
}

void Layout::replace(ptx::GlobalOp variable) {
  OpBuilder builder(variable);
  auto global = GlobalOp::create(builder, variable.getLoc(), variable.getName(),
                                 variable.getSize(), variable.getAlignment());
  global->setDiscardableAttrs(variable->getDiscardableAttrDictionary());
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

void Layout::replaceVariables() {
  for (auto variable :
       llvm::make_early_inc_range(module.getOps<ptx::GlobalOp>())) {
    if (variable.getStateSpace() != ptx::Mod::Shared || isRelocatable)
      replace(variable);
    variable.erase();
  }
}
