//===- Layout.cpp - Where variables and literals lie ----------------------===//
//
// A kernel has only the shared variables that it or its callees use, where
// ptxas would put them. A device function is compiled once, so if its kernels
// disagree on the place of a variable, it reads that from the kernel's own
// constant bank.
//
//===----------------------------------------------------------------------===//

#include "Layout.h"
#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "llvm/Support/Endian.h"

#include <queue>

using namespace ptxopt;
using namespace ptxopt::sass;

static constexpr uint64_t maxFrameBytes = 512 * 1024;

Layout::KernelShared Layout::layOutShared(unsigned kernel) const {
  KernelShared result;
  uint64_t &end = result.bytes;
  for (ptx::GlobalOp variable : shared.getReachable(kernel)) {
    result.isDynamic |= variable.isExternal();
    // Whatever the launch adds, a scratch variable can be aligned in this gap.
    if (variable.getScratch())
      end += scratchAlignment - 1;
    else
      end = llvm::alignTo(end, variable.isExternal() ? dynamicAlignment
                                                     : variable.getAlignment());
    result.offsets[variable] = end;
    if (!variable.isExternal())
      end += std::min<uint64_t>(variable.getSize(), UINT32_MAX);
  }
  return result;
}

void Layout::placeSharedOfCallees() {
  const ModuleCalls<ptx::FuncOp> &calls = shared.getCalls();
  DenseSet<Operation *> seen;
  uint32_t tableBytes = 0;
  for (auto [kernel, function] : llvm::enumerate(calls.functions)) {
    if (!ptx::FuncOp(function).getKernel())
      continue;
    const Offsets &offsets = (kernels[function] = layOutShared(kernel)).offsets;
    SmallVector<unsigned> reached = calls.graph.getReachable(kernel);
    for (unsigned callee : llvm::drop_begin(reached))
      for (ptx::GlobalOp variable : shared.getOwn(callee)) {
        Place &place = places.at(variable);
        if (seen.insert(variable).second) {
          place.offset = offsets.at(variable);
        } else if (place.origin == Place::Origin::Fixed &&
                   place.offset != offsets.at(variable)) {
          place.origin = Place::Origin::OfKernel;
          place.offset = std::exchange(tableBytes, tableBytes + 4);
        }
      }
  }
}

LogicalResult Layout::placeVariables() {
  for (ptx::FuncOp function : module.getOps<ptx::FuncOp>())
    for (ptx::Inst inst : function.getOps<ptx::Inst>())
      if (needsGeneralExchange(inst))
        generalExchanges.insert(inst.getOpcode());

  // All the dynamic arrays are one object.
  constexpr uint16_t dynamicObject = 1;
  uint16_t nextObject = dynamicObject + 1;
  for (ptx::GlobalOp variable : module.getOps<ptx::GlobalOp>()) {
    uint64_t size = variable.getSize(), alignment = variable.getAlignment();
    ptx::Mod space = variable.getStateSpace();
    if (space == ptx::Mod::Const) {
      if (variable.isExternal() && !isRelocatable)
        return variable.emitError("unresolved extern variable '")
               << variable.getName() << "'";
      constantBytes = llvm::alignTo(constantBytes, alignment);
      places[variable] = {Space::Constant, uint32_t(constantBytes)};
      if (!variable.isExternal() && (constantBytes += size) > bankBytes)
        return variable.emitError("the constant variables take more than ")
               << bankBytes << " bytes";
    } else if (space == ptx::Mod::Local) {
      moduleLocalBytes = llvm::alignTo(moduleLocalBytes + size, stackAlignment);
      if (alignment > stackAlignment || moduleLocalBytes > maxFrameBytes ||
          (isRelocatable && variable.getLinkage()))
        return variable.emitError("a .local variable outside any function must "
                                  "fit the stack, be aligned to at most ")
               << stackAlignment << " bytes, and have no linkage";
      places[variable] = {Space::Local, uint32_t(-moduleLocalBytes), 0,
                          Place::Origin::StackTop};
    } else if (space == ptx::Mod::Shared && variable.isExternal()) {
      places[variable] = {Space::Shared, 0, dynamicObject};
      dynamicAlignment = std::max(dynamicAlignment, alignment);
    } else if (space == ptx::Mod::Shared && variable.getScratch()) {
      places[variable] = {Space::Shared, 0, ScratchObject,
                          Place::Origin::Scratch};
    } else if (space == ptx::Mod::Shared) {
      places[variable] = {Space::Shared, 0, nextObject};
      nextObject += nextObject < UserObject;
    } else if (variable.isReference()) {
      places[variable] = {.space = Space::Global, .reference = space};
    }
  }
  placeSharedOfCallees();
  return success();
}

LogicalResult Layout::giveShared(ptx::FuncOp source, FuncOp kernel) {
  const KernelShared &own = kernels.at(source);
  uint64_t limit = getTarget(module).getMaxStaticSharedBytes();
  if (own.bytes > limit)
    return source.emitError("'")
           << source.getName() << "' uses too much shared data (" << own.bytes
           << " bytes, " << limit << " at most)";
  if (own.bytes)
    kernel.setSharedBytes(own.bytes);
  kernel.setDynamicShared(own.isDynamic);

  SmallVector<int8_t> table;
  for (auto [variable, offset] : own.offsets)
    if (const Place &place = places.at(variable);
        place.origin == Place::Origin::OfKernel && !isRelocatable) {
      table.resize(std::max<size_t>(table.size(), place.offset + 4));
      llvm::support::endian::write32le(&table[place.offset], offset);
    }
  if (table.size() > bankBytes)
    return source.emitError("device functions use too many shared variables");
  if (!table.empty())
    kernel->setAttr("literals",
                    DenseI8ArrayAttr::get(kernel.getContext(), table));
  return success();
}

/// The function's own variables come first. Those of inlined callees keep their
/// overlaps, and close the gaps that promoted ones have left.
LogicalResult Layout::placeLocals(ptx::FuncOp source, FuncOp function) {
  auto getStackOffset = [](ptx::Inst local) {
    auto offset = local->getAttrOfType<IntegerAttr>(stackOffsetName);
    return offset ? offset.getInt() : -1;
  };
  SmallVector<ptx::Inst> locals;
  for (ptx::Inst inst : source.getOps<ptx::Inst>())
    if (inst.is(ptx::Opcode::Local))
      locals.push_back(inst);
  llvm::stable_sort(locals, [&](ptx::Inst a, ptx::Inst b) {
    return getStackOffset(a) < getStackOffset(b);
  });

  // The variables placed so far, by where they ended on the stack: first where
  // that was, and then where they end in the frame.
  using Ends = std::pair<int64_t, uint64_t>;
  std::priority_queue<Ends, std::vector<Ends>, std::greater<>> open;
  uint64_t frameBytes = 0, floor = 0;
  for (ptx::Inst local : locals) {
    int64_t was = getStackOffset(local);
    for (; !open.empty() && open.top().first <= was; open.pop())
      floor = std::max(floor, open.top().second);
    uint32_t wanted = std::max(local.getLocalAlignment(), 1u);
    uint32_t alignment = std::min(wanted, getFrameAlignment(function));
    uint64_t offset = llvm::alignTo(floor, alignment);
    uint64_t end = offset + local.getLocalSize() + wanted - alignment;
    if (end > maxFrameBytes)
      return local.emitError("the local variables take more than ")
             << maxFrameBytes << " bytes";
    places[local] = {Space::Local, uint32_t(offset)};
    open.emplace(was < 0 ? was : was + local.getLocalSize(), end);
    frameBytes = std::max(frameBytes, end);
  }
  if (frameBytes)
    function.setFrameBytes(frameBytes);
  return success();
}

LogicalResult Layout::placeVariables(ptx::FuncOp source, FuncOp function) {
  if (source.getKernel() && failed(giveShared(source, function)))
    return failure();
  if (source.getKernel() && moduleLocalBytes)
    function->setAttr(
        moduleLocalsName,
        mlir::Builder(function).getI32IntegerAttr(moduleLocalBytes));
  constexpr uint64_t cachedConstantBytes = 8 << 10;
  for (ptx::Inst inst : source.getOps<ptx::Inst>())
    if (auto variable =
            inst.is(ptx::Opcode::Address)
                ? symbols.lookup<ptx::GlobalOp>(inst.getSymbol().getAttr())
                : nullptr;
        variable && variable.getStateSpace() == ptx::Mod::Const &&
        variable.getSize() > cachedConstantBytes)
      function->setDiscardableAttr(manyConstantsName,
                                   UnitAttr::get(function.getContext()));
  return placeLocals(source, function);
}

Place Layout::getPlace(ptx::Inst inst) const {
  Operation *variable = inst.is(ptx::Opcode::Local)
                            ? inst.getOperation()
                            : symbols.lookup(inst.getSymbol().getAttr());
  Place place = places.lookup_or(variable, Place{Space::Global});
  if (isRelocatable &&
      (place.space == Space::Shared || place.space == Space::Constant))
    return {place.space, 0, place.object, Place::Origin::Linked};
  if (auto kernel = kernels.find(inst->getParentOp());
      kernel != kernels.end() && place.space == Space::Shared) {
    place.offset = kernel->second.offsets.at(variable);
    if (place.origin == Place::Origin::OfKernel)
      place.origin = Place::Origin::Fixed;
  }
  return place;
}

void Layout::replace(ptx::GlobalOp variable) {
  OpBuilder builder(variable);
  auto global = GlobalOp::create(builder, variable.getLoc(), variable.getName(),
                                 variable.getSize(), variable.getAlignment());
  global->setDiscardableAttrs(variable->getDiscardableAttrDictionary());
  global.setLinkageAttr(variable.getLinkageAttr());
  global.setManagedAttr(variable.getManagedAttr());
  global.setUnifiedAttr(variable.getUnifiedAttr());
  global.setParameterOfAttr(variable.getParameterOfAttr());
  global.setOrdinalAttr(variable.getOrdinalAttr());
  global.setDataAttr(variable.getDataAttr());
  global.setRelocationsAttr(variable.getRelocationsAttr());
  if (variable.getStateSpace() == ptx::Mod::Const) {
    global.setBank(variableBank);
    global.setOffset(places.at(variable).offset);
  } else if (variable.getStateSpace() == ptx::Mod::Shared) {
    global.setShared(true);
  } else if (variable.isReference()) {
    global.setReferenceAttr(variable.getSpaceAttr());
    global.removeLinkageAttr();
  }
}

void Layout::replaceVariables() {
  for (auto variable :
       llvm::make_early_inc_range(module.getOps<ptx::GlobalOp>())) {
    ptx::Mod space = variable.getStateSpace();
    if (space != ptx::Mod::Local &&
        (space != ptx::Mod::Shared || isRelocatable))
      replace(variable);
    variable.erase();
  }
}
