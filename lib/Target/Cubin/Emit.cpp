//===- Emit.cpp - A module of the sass dialect to a cubin -----------------===//
//
// The driver loads a cubin whose declarations are wrong without complaint, so
// whatever the code does not itself imply is checked here.
//
//===----------------------------------------------------------------------===//

#include "Translation.h"

#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/Unified.h"
#include "PtxOpt/Target/Cubin/AddressTable.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/StringSet.h"

#include <cstring>

using namespace ptxopt::sass;

namespace ptxopt::cubin {
namespace {

/// Up to six sections each, and section numbers have 16 bits.
constexpr size_t maxFunctions = 10000;
constexpr uint64_t maxVariableBytes = uint64_t(1) << 40;
constexpr uint64_t maxInitializedBytes = uint64_t(1) << 31;
constexpr uint32_t maxParameterBytes = 32764;
using SM = Multiprocessor;

Linkage getLinkage(std::optional<StringRef> keyword) {
  return !keyword            ? Linkage::Local
         : keyword == "weak" ? Linkage::Weak
                             : Linkage::Visible;
}

std::optional<Dimensions>
getDimensions(std::optional<ArrayRef<int32_t>> given) {
  if (!given)
    return std::nullopt;
  Dimensions dimensions = {1, 1, 1};
  llvm::copy(given->take_front(dimensions.size()), dimensions.begin());
  return dimensions;
}

UnplacedVariable getUnplaced(GlobalOp op) {
  using Space = UnplacedVariable::Space;
  UnplacedVariable variable{.name = op.getSymName().str(),
                            .space = op->hasAttr(sharedAttrName) ? Space::Shared
                                     : op.getBank() ? Space::Constant
                                                    : Space::Global,
                            .size = op.getSize(),
                            .alignment = op.getAlignment(),
                            .isManaged = op.getManaged(),
                            .isUnified = op->hasAttr(unifiedName)};
  if (op.getLinkage() != "extern")
    variable.linkage = getLinkage(op.getLinkage());
  return variable;
}

class ModuleEmitter {
public:
  ModuleEmitter(ModuleOp module, const EmitOptions &options)
      : module(module), options(options), symbols(module) {}
  FailureOr<Cubin> run();

private:
  LogicalResult emitVariable(GlobalOp op);
  LogicalResult emitReference(GlobalOp op);
  LogicalResult noteUnified(Operation *op, std::vector<UnifiedSymbol> &list);
  LogicalResult emitRelocation(GlobalOp op, DictionaryAttr entry,
                               Variable &variable);
  LogicalResult emitBodies(ArrayRef<FuncOp> definitions);
  LogicalResult emitInterface(FuncOp op, Function &function);
  LogicalResult emitKernelInterface(FuncOp op, Function &kernel);
  LogicalResult settleRegisters(FuncOp op, Function &kernel);
  /// The op that `name` refers to; an undefined one becomes an extern.
  FailureOr<Operation *> resolve(Operation *user, StringRef name);

  ModuleOp module;
  const EmitOptions &options;
  SymbolTable symbols;
  Cubin cubin;
  llvm::StringSet<> externs, addressTaken;
};

FailureOr<Operation *> ModuleEmitter::resolve(Operation *user, StringRef name) {
  Operation *op = symbols.lookup(name);
  auto function = dyn_cast_if_present<FuncOp>(op);
  auto variable = dyn_cast_if_present<GlobalOp>(op);
  if (!function && (!variable || variable.getBank() == 4u))
    return user->emitError("'") << name << "' is no function or variable";
  if (function ? !function.isExternal() : variable.getLinkage() != "extern")
    return op;
  bool isFromDriver =
      function ? isDriverFunction(name) : isDescriptorSize(name);
  if (!options.isRelocatable && !isFromDriver)
    return op->emitError("unresolved extern ")
           << (function ? "function '" : "variable '") << name << "'";
  if (!externs.insert(name).second)
    return op;
  if (function)
    cubin.externFunctions.push_back(name.str());
  else if (isFromDriver)
    cubin.descriptorSizes.push_back(name.str());
  else
    cubin.unplacedVariables.push_back(getUnplaced(variable));
  return op;
}

LogicalResult ModuleEmitter::emitRelocation(GlobalOp op, DictionaryAttr entry,
                                            Variable &variable) {
  auto at = entry.getAs<IntegerAttr>("at");
  auto symbol = entry.getAs<FlatSymbolRefAttr>("symbol");
  auto addend = entry.getAs<IntegerAttr>("addend");
  auto byte = entry.getAs<IntegerAttr>("byte");
  uint64_t size = byte ? 1 : 8,
           first = byte ? byte.getValue().getLimitedValue() : 0;
  if (!at || !symbol || variable.size < size ||
      at.getValue().ugt(variable.size - size) || first >= 8)
    return op.emitOpError("has a relocation without a symbol or a place");
  FailureOr<Operation *> target = resolve(op, symbol.getValue());
  if (failed(target))
    return failure();
  Relocation::Kind kind = Relocation::Address;
  if (auto function = dyn_cast<FuncOp>(*target)) {
    if (function.getKernel())
      kind = Relocation::KernelHandle;
    if (addressTaken.insert(symbol.getValue()).second)
      (function.getKernel() ? cubin.launchedKernels : cubin.addressTaken)
          .push_back(symbol.getValue().str());
    if (auto prototype = function->getAttrOfType<StringAttr>(prototypeName))
      cubin.prototypes[symbol.getValue().str()] = prototype.str();
  } else if (entry.contains("generic")) {
    kind = Relocation::GenericAddress;
  }

  Segment &segment = cubin[variable.segment];
  uint64_t offset = variable.offset + at.getValue().getZExtValue();
  int64_t added = addend ? addend.getValue().sextOrTrunc(64).getSExtValue() : 0;
  // The driver refuses to relocate an address within a bank.
  if (auto constant = dyn_cast<GlobalOp>(*target);
      constant && constant.getBank() && kind == Relocation::Address &&
      !options.isRelocatable) {
    uint64_t address = (uint64_t(constant.getOffset()) + added) >> 8 * first;
    std::memcpy(&segment.data[offset], &address, size);
    return success();
  }
  if (byte)
    kind = Relocation::Kind(first + (kind == Relocation::Address
                                         ? Relocation::AddressByte
                                     : kind == Relocation::KernelHandle
                                         ? Relocation::KernelHandleByte
                                         : Relocation::GenericAddressByte));
  segment.relocations.push_back({offset, kind, symbol.getValue().str(), added});
  return success();
}

LogicalResult ModuleEmitter::emitReference(GlobalOp op) {
  static constexpr StringLiteral kinds[] = {"texref", "samplerref", "surfref"};
  auto given = op->getAttrOfType<StringAttr>(referenceAttrName);
  size_t kind = llvm::find(kinds, given ? given.getValue() : "") - kinds;
  Reference reference{op.getSymName().str(), Reference::Kind(kind)};
  ArrayRef<int8_t> modes = op.getData().value_or(ArrayRef<int8_t>());
  if (kind == std::size(kinds) || modes.size() > reference.modes.size() ||
      op.getLinkage())
    return op.emitOpError("must be a texref, samplerref or surfref, with no "
                          "linkage and at most five modes");
  llvm::copy(modes, reference.modes.begin());
  if (auto name = op->getAttrOfType<StringAttr>(parameterOfAttrName)) {
    // Its kernel may have been left out.
    auto kernel = symbols.lookup<FuncOp>(name);
    if (!kernel)
      return success();
    auto ordinal = op->getAttrOfType<IntegerAttr>(ordinalAttrName);
    if (!kernel.getKernel() || kernel.isExternal() || !ordinal ||
        ordinal.getValue().ugt(UINT16_MAX))
      return op.emitOpError("needs a defined kernel and an ordinal of 16 bits");
    reference.kernel = name.str();
    reference.ordinal = ordinal.getValue().getZExtValue();
  }
  cubin.references.push_back(std::move(reference));
  return success();
}

LogicalResult ModuleEmitter::noteUnified(Operation *op,
                                         std::vector<UnifiedSymbol> &list) {
  auto id = op->getAttrOfType<DenseI64ArrayAttr>(unifiedName);
  if (!cubin.target->cubin.hasUnifiedTables)
    return op->emitError() << cubin.target->name << " has no unified symbols";
  if (!id || id.size() != 2 || !options.isRelocatable)
    return op->emitOpError("can be unified only in an object, and with the two "
                           "halves of a UUID");
  list.push_back({SymbolTable::getSymbolName(op).str(),
                  {uint64_t(id[0]), uint64_t(id[1])}});
  return success();
}

LogicalResult ModuleEmitter::emitVariable(GlobalOp op) {
  if (op->hasAttr(referenceAttrName))
    return emitReference(op);
  if (op.getLinkage() == "extern")
    return success();
  std::optional<uint32_t> bank = op.getBank();
  if (bank && bank != 3u && bank != 4u)
    return op.emitOpError("must be in bank 3 or 4");
  ArrayRef<int8_t> data = op.getData().value_or(ArrayRef<int8_t>());
  if (!llvm::isPowerOf2_32(op.getAlignment()) || data.size() > op.getSize())
    return op.emitOpError("has a bad alignment or more data than its size");
  if (op->hasAttr(sharedAttrName)) {
    if (!options.isRelocatable)
      return op.emitOpError("is shared, which only the linker can place");
    cubin.unplacedVariables.push_back(getUnplaced(op));
    return success();
  }

  Variable variable{.name = op.getSymName().str(),
                    .linkage = getLinkage(op.getLinkage()),
                    .size = op.getSize(),
                    .isManaged = op.getManaged()};
  uint64_t limit = maxVariableBytes;
  if (bank) {
    variable.segment =
        bank == 3u ? SegmentKind::Constants : SegmentKind::Addresses;
    limit = bank == tableBank ? maxTableBytes : bankBytes;
  } else if (op->hasAttr(unifiedName)) {
    if (failed(noteUnified(op, cubin.unifiedVariables)))
      return failure();
    variable.segment = SegmentKind::Unified;
    limit = maxInitializedBytes;
  } else if (!data.empty() || op.getRelocations()) {
    variable.segment = SegmentKind::InitializedGlobals;
    limit = maxInitializedBytes;
  }
  Segment &segment = cubin[variable.segment];
  variable.offset =
      bank ? op.getOffset() : llvm::alignTo(segment.size, op.getAlignment());
  if (variable.size > limit || variable.offset > limit - variable.size)
    return op.emitError("'")
           << variable.name << "' does not fit: variables of its "
           << "kind may take " << limit << " bytes in all";
  // A section without bytes is not written, but a symbol needs one.
  segment.size =
      std::max({segment.size, variable.offset + variable.size, uint64_t(1)});
  segment.alignment = std::max(segment.alignment, op.getAlignment());
  if (variable.segment != SegmentKind::ZeroedGlobals) {
    segment.data.resize(segment.size);
    llvm::copy(data, segment.data.begin() + variable.offset);
  }
  if (ArrayAttr relocations = op.getRelocationsAttr())
    for (auto entry : relocations.getAsRange<DictionaryAttr>())
      if (failed(emitRelocation(op, entry, variable)))
        return failure();
  if (variable.segment != SegmentKind::Addresses)
    cubin.variables.push_back(std::move(variable));
  return success();
}

LogicalResult ModuleEmitter::emitKernelInterface(FuncOp op, Function &kernel) {
  ArrayRef<int32_t> pairs = op.getParameters().value_or(ArrayRef<int32_t>());
  for (; pairs.size() >= 2; pairs = pairs.drop_front(2)) {
    Parameter parameter{uint32_t(pairs[0]), uint32_t(pairs[1])};
    if (uint64_t(parameter.offset) + parameter.size > maxParameterBytes)
      return op.emitError("the parameters of '")
             << kernel.name << "' take more than " << maxParameterBytes
             << " bytes";
    kernel.parameters.push_back(parameter);
  }
  kernel.sharedBytes = op.getSharedBytes();
  kernel.maxThreads = getDimensions(op.getMaxntid());
  kernel.requiredThreads = getDimensions(op.getReqntid());
  kernel.requiredCluster = getDimensions(op.getReqnctapercluster());
  kernel.isExplicitCluster = op.getExplicitcluster();
  kernel.gridCountsClusters = op.getBlocksareclusters();
  kernel.maxClusterRank = op.getMaxclusterrank();
  if (!cubin.target->hasClusters &&
      (kernel.requiredCluster || kernel.isExplicitCluster ||
       kernel.gridCountsClusters || kernel.maxClusterRank))
    return op.emitError() << cubin.target->name << " has no clusters";
  return success();
}

LogicalResult ModuleEmitter::emitBodies(ArrayRef<FuncOp> definitions) {
  size_t count = 0;
  for (FuncOp op : definitions)
    // A unified function comes with a stub.
    if ((count += 1 + op->hasAttr(unifiedName)) > maxFunctions)
      return op.emitError("a cubin holds at most ")
             << maxFunctions << " functions";
  for (FuncOp op : definitions)
    cubin.functions.push_back({.name = op.getSymName().str(),
                               .linkage = getLinkage(op.getLinkage()),
                               .isKernel = op.getKernel(),
                               .frameBytes = op.getFrameBytes()});
  std::vector<SourceFiles> ownFiles(definitions.size());
  if (failed(failableParallelForEachN(
          module.getContext(), 0, definitions.size(), [&](size_t index) {
            return emitCode(definitions[index], cubin.functions[index],
                            options.hasLineInfo ? &ownFiles[index] : nullptr);
          })))
    return failure();

  SourceFiles files;
  for (auto [function, own] : llvm::zip_equal(cubin.functions, ownFiles))
    for (SourceLine &line : function.lines)
      line.file = files.try_emplace(own.begin()[line.file].first, files.size())
                      .first->second;
  for (StringAttr file : files.keys())
    cubin.files.push_back(file.str());
  return success();
}

LogicalResult ModuleEmitter::emitInterface(FuncOp op, Function &function) {
  for (const std::string &name : function.callees) {
    FailureOr<Operation *> callee = resolve(op, name);
    if (failed(callee))
      return failure();
    if (auto target = dyn_cast<FuncOp>(*callee); !target || target.getKernel())
      return op.emitOpError("calls '")
             << name << "', which is no device function";
    if (externs.contains(name))
      function.externs.push_back(name);
  }
  if (function.isKernel)
    return emitKernelInterface(op, function);
  if (auto aliases = op->getAttrOfType<DictionaryAttr>(aliasesName))
    for (NamedAttribute alias : aliases) {
      auto linkage = dyn_cast<StringAttr>(alias.getValue());
      if (!linkage || symbols.lookup(alias.getName()))
        return op.emitOpError("needs a new name and a linkage for each alias");
      function.aliases.emplace_back(alias.getName().str(),
                                    getLinkage(linkage.getValue()));
    }
  if (auto prototype = op->getAttrOfType<StringAttr>(prototypeName))
    cubin.prototypes[function.name] = prototype.str();
  if (!op->hasAttr(unifiedName))
    return success();
  if (addressTaken.insert(function.name).second)
    cubin.addressTaken.push_back(function.name);
  return noteUnified(op, cubin.unifiedFunctions);
}

LogicalResult ModuleEmitter::settleRegisters(FuncOp op, Function &kernel) {
  std::optional<uint32_t> budget = op.getRegisterBudget();
  // nvlink holds the kernel's callees to this limit too.
  uint32_t &limit = kernel.registerLimit;
  if (std::optional<uint32_t> cap = op.getMaxnreg())
    limit = std::min(std::max(*cap, budget.value_or(0)), SM::maxRegisters);
  if (auto shape =
          kernel.requiredThreads ? kernel.requiredThreads : kernel.maxThreads) {
    BlockResources block = {
        cubin.target->sm,
        unsigned(std::clamp<uint64_t>(llvm::product_of(*shape, uint64_t(1)), 1,
                                      SM::maxBlockThreads))};
    unsigned blocks = op.getMinnctapersm().value_or(1);
    limit = std::min(
        limit, block.getMaxRegisters(block.canReside(blocks) ? blocks : 1));
  }
  if (kernel.changesRegisterCount) {
    if (!budget)
      return op.emitOpError("needs a register_budget: the count at launch");
    kernel.numRegisters = *budget;
    limit = std::min(limit, *budget);
  }
  if (kernel.numRegisters > limit)
    return op.emitError("'") << kernel.name << "' needs " << kernel.numRegisters
                             << " registers, but may have only " << limit;
  return success();
}

FailureOr<Cubin> ModuleEmitter::run() {
  cubin.isRelocatable = options.isRelocatable;
  cubin.format = options.format;
  if (failed(verifyTarget(module)))
    return failure();
  cubin.target = &getTarget(module);
  cubin.virtualSM = cubin.target->version;
  if (auto number = module->getAttrOfType<IntegerAttr>(virtualSMAttrName))
    cubin.virtualSM = number.getValue().getLimitedValue(cubin.virtualSM);
  cubin.hasSeparateSamplers = module->hasAttr(samplersAttrName);

  if (failed(emitBodies(
          llvm::filter_to_vector(module.getOps<FuncOp>(),
                                 [](FuncOp op) { return !op.isExternal(); }))))
    return failure();
  auto next = cubin.functions.begin();
  for (Operation &op : module.getOps()) {
    auto function = dyn_cast<FuncOp>(op);
    if (function && function.isExternal())
      continue;
    LogicalResult result = function ? emitInterface(function, *next++)
                           : isa<GlobalOp>(op)
                               ? emitVariable(cast<GlobalOp>(op))
                               : op.emitOpError("cannot be put into a cubin");
    if (failed(result))
      return failure();
  }

  if (options.isRelocatable && cubin.target->cubin.hasUnifiedTables) {
    for (StringRef name : unifiedTableSymbols)
      if (Operation *op = symbols.lookup(name))
        return op->emitError("the name '") << name << "' belongs to nvlink";
    settleUnifiedSymbols(cubin);
  }
  if (failed(settleAddressTable(cubin, module.getLoc())))
    return failure();
  if (!options.isRelocatable)
    addCalleeNeeds(cubin);
  for (Function &function : cubin.functions)
    if (function.isKernel &&
        failed(
            settleRegisters(symbols.lookup<FuncOp>(function.name), function)))
      return failure();
  return std::move(cubin);
}

} // namespace

FailureOr<Cubin> emit(ModuleOp module, const EmitOptions &options) {
  return ModuleEmitter(module, options).run();
}

} // namespace ptxopt::cubin
