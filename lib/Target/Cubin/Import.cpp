//===- Import.cpp - A cubin to a module of the sass dialect ---------------===//

#include "PtxOpt/Target/Cubin/Import.h"

#include "Translation.h"

using namespace ptxopt::sass;

namespace ptxopt::cubin {
namespace {

class ModuleImporter {
public:
  ModuleImporter(const Cubin &cubin, ModuleOp module)
      : cubin(cubin), location(module.getLoc()),
        builder(OpBuilder::atBlockEnd(module.getBody())) {}
  LogicalResult run();

private:
  StringAttr getLinkage(Linkage linkage);
  DenseI32ArrayAttr getDimensions(const std::optional<Dimensions> &dimensions);
  LogicalResult importSegment(SegmentKind kind);
  LogicalResult importVariable(const Variable &variable,
                               ArrayRef<Relocation> &relocations);
  void importKernelInterface(const Function &kernel, FuncOp op);

  const Cubin &cubin;
  Location location;
  OpBuilder builder;
};

StringAttr ModuleImporter::getLinkage(Linkage linkage) {
  if (linkage == Linkage::Local)
    return nullptr;
  return builder.getStringAttr(linkage == Linkage::Weak ? "weak" : "visible");
}

DenseI32ArrayAttr
ModuleImporter::getDimensions(const std::optional<Dimensions> &dimensions) {
  if (!dimensions)
    return nullptr;
  return builder.getDenseI32ArrayAttr(llvm::to_vector_of<int32_t>(*dimensions));
}

/// Takes the variable's own relocations from the front of `relocations`.
LogicalResult
ModuleImporter::importVariable(const Variable &variable,
                               ArrayRef<Relocation> &relocations) {
  const Segment &segment = cubin[variable.segment];
  auto op =
      GlobalOp::create(builder, location, variable.name, variable.size,
                       llvm::MinAlign(segment.alignment, variable.offset));
  op.setLinkageAttr(getLinkage(variable.linkage));
  op.setManaged(variable.isManaged);
  if (variable.segment <= SegmentKind::Addresses) {
    op.setBank(variable.segment == SegmentKind::Constants ? 3 : 4);
    op.setOffset(variable.offset);
  }
  if (variable.segment != SegmentKind::ZeroedGlobals) {
    ArrayRef<uint8_t> data =
        ArrayRef(segment.data).slice(variable.offset, variable.size);
    while (!data.empty() && !data.back())
      data = data.drop_back();
    if (!data.empty())
      op.setDataAttr(getBytesAttr(op.getContext(), data));
  }

  SmallVector<Attribute> entries;
  uint64_t end = variable.offset + variable.size;
  while (!relocations.empty() && relocations.front().offset < end) {
    const Relocation &relocation = relocations.consume_front();
    if (!relocation.getByte() && relocation.offset + 8 > end)
      return op.emitError("an address crosses the end of '")
             << variable.name << "'";
    NamedAttrList entry;
    entry.set("at",
              builder.getI64IntegerAttr(relocation.offset - variable.offset));
    entry.set("symbol", SymbolRefAttr::get(op.getContext(), relocation.symbol));
    if (relocation.addend)
      entry.set("addend", builder.getI64IntegerAttr(relocation.addend));
    if (std::optional<unsigned> byte = relocation.getByte())
      entry.set("byte", builder.getI64IntegerAttr(*byte));
    if (relocation.isGeneric())
      entry.set("generic", builder.getUnitAttr());
    entries.push_back(entry.getDictionary(op.getContext()));
  }
  if (!entries.empty())
    op.setRelocationsAttr(builder.getArrayAttr(entries));
  return success();
}

/// Bytes between the variables that are not padding become variables too.
LogicalResult ModuleImporter::importSegment(SegmentKind kind) {
  const Segment &segment = cubin[kind];
  auto variables =
      llvm::filter_to_vector(cubin.variables, [&](const Variable &variable) {
        return variable.segment == kind;
      });
  std::vector<Relocation> sorted = segment.relocations;
  std::ranges::stable_sort(variables, {}, [](const Variable &variable) {
    return std::pair(variable.offset, variable.size);
  });
  std::ranges::stable_sort(sorted, {}, &Relocation::offset);
  ArrayRef<Relocation> relocations = sorted;

  uint64_t position = 0;
  auto importGap = [&](uint64_t end) {
    bool isNeeded =
        kind == SegmentKind::Addresses ||
        (!relocations.empty() && relocations.front().offset < end) ||
        (!segment.data.empty() &&
         llvm::any_of(ArrayRef(segment.data).slice(position, end - position),
                      std::identity()));
    if (position == end || !isNeeded)
      return success();
    std::string name =
        ("unnamed." + Twine(unsigned(kind)) + "." + Twine(position)).str();
    return importVariable({.name = name,
                           .segment = kind,
                           .offset = position,
                           .size = end - position},
                          relocations);
  };
  for (const Variable &variable : variables) {
    if (variable.offset < position)
      return emitError(location)
             << "'" << variable.name << "' overlaps another variable";
    if (failed(importGap(variable.offset)) ||
        failed(importVariable(variable, relocations)))
      return failure();
    position = variable.offset + variable.size;
  }
  return importGap(segment.size);
}

void ModuleImporter::importKernelInterface(const Function &kernel, FuncOp op) {
  op.setKernel(true);
  SmallVector<int32_t> pairs;
  for (auto [offset, size] : kernel.parameters)
    pairs.append({int32_t(offset), int32_t(size)});
  if (!pairs.empty())
    op.setParameters(pairs);
  op.setSharedBytes(kernel.sharedBytes);
  op.setMaxntidAttr(getDimensions(kernel.maxThreads));
  op.setReqntidAttr(getDimensions(kernel.requiredThreads));
  op.setReqnctaperclusterAttr(getDimensions(kernel.requiredCluster));
  op.setExplicitcluster(kernel.isExplicitCluster);
  op.setBlocksareclusters(kernel.gridCountsClusters);
  op.setMaxclusterrank(kernel.maxClusterRank);
  if (kernel.changesRegisterCount)
    op.setRegisterBudget(kernel.numRegisters);
}

LogicalResult ModuleImporter::run() {
  if (!cubin.references.empty() || cubin.hasSeparateSamplers)
    return emitError(location,
                     "cannot import texture, sampler or surface references");
  for (unsigned kind = 0; kind != numSegmentKinds; ++kind)
    if (failed(importSegment(SegmentKind(kind))))
      return failure();

  for (const std::string &name : cubin.externFunctions)
    FuncOp::create(builder, location, name);

  // If no function stands apart, a kernel's stack is for its own subroutines.
  bool hasOnlyKernels =
      std::ranges::all_of(cubin.functions, &Function::isKernel);
  for (const Function &function : cubin.functions) {
    auto op = FuncOp::create(builder, location, function.name);
    op.setLinkageAttr(getLinkage(function.linkage));
    op.setFrameBytes(hasOnlyKernels ? function.stackBytes
                                    : function.frameBytes);
    if (function.isKernel)
      importKernelInterface(function, op);
    if (failed(importCode(function, op)))
      return failure();
  }
  return success();
}

} // namespace

OwningOpRef<ModuleOp> importCubin(const Cubin &cubin, Location location) {
  MLIRContext *context = location.getContext();
  context->loadDialect<SASSDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  setTarget(*module, *cubin.target);
  if (failed(ModuleImporter(cubin, *module).run()))
    return nullptr;
  return module;
}

} // namespace ptxopt::cubin
