//===- Link.cpp - What PTX does not carry from a gpu.module ---------------===//

#include "Compile.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static bool isDeclaration(Operation *symbol) {
  auto function = dyn_cast<FuncOp>(symbol);
  return function ? function.isExternal() : cast<GlobalOp>(symbol).isExternal();
}

/// What a declaration and its definition must agree on.
static Attribute getInterface(Operation *symbol) {
  if (auto function = dyn_cast<FuncOp>(symbol))
    return function.getFunctionTypeAttr();
  return cast<GlobalOp>(symbol).getSpaceAttr();
}

static LogicalResult checkTarget(ModuleOp written, ModuleOp module) {
  if (getTarget(module).isArchSpecific)
    return success();
  WalkResult result = written.walk([](Inst inst) -> WalkResult {
    if (inst.is(InstructionInfo::NeedsSm90a))
      return inst.emitOpError("needs the chip sm_90a");
    return success();
  });
  return failure(result.wasInterrupted());
}

/// Copies a symbol that the front end wrote in the ptx dialect.
static LogicalResult linkSymbol(SymbolTable &symbols, Operation &symbol) {
  if (!isa<FuncOp, GlobalOp>(symbol))
    return emitError(symbol.getLoc(), "a module within a gpu.module may hold "
                                      "only ptx.func and ptx.global");
  StringAttr name = SymbolTable::getSymbolName(&symbol);
  if (Operation *other = symbols.lookup(name)) {
    if (!isDeclaration(&symbol) && !isDeclaration(other))
      return emitError(symbol.getLoc()) << name << " is defined twice";
    if (getInterface(&symbol) != getInterface(other))
      return emitError(symbol.getLoc())
             << name << " is declared elsewhere as " << getInterface(other);
    if (isDeclaration(&symbol))
      return success();
    symbols.erase(other);
  }
  symbols.insert(symbol.clone());
  return success();
}

static LogicalResult copyKernelFacts(FunctionOpInterface from, FuncOp kernel,
                                     bool trustsLaunches) {
  size_t numParameters =
      kernel.getParameters().value_or(ArrayRef<int32_t>()).size() / 2;
  if (from.isExternal() && from.getNumArguments() != numParameters)
    return emitError(kernel.getLoc(), "the kernel is declared with ")
           << from.getNumArguments() << " parameters, not " << numParameters;

  if (auto grid =
          from->getAttrOfType<DenseI32ArrayAttr>("gpu.known_grid_size")) {
    double blocks = llvm::product_of(grid.asArrayRef(), 1.0);
    setSetting(kernel, setting::gridBlocks,
               std::clamp<double>(blocks, 1, INT32_MAX));
  }
  for (NamedAttribute attribute : from->getDiscardableAttrs())
    if (attribute.getName().strref().starts_with(Setting::prefix))
      kernel->setAttr(attribute.getName(), attribute.getValue());
  if (Attribute bytes = kernel->removeDiscardableAttr(launchedSharedName);
      bytes && trustsLaunches &&
      !kernel->hasAttr(setting::dynamicShared.attribute))
    kernel->setAttr(setting::dynamicShared.attribute, bytes);
  return success();
}

LogicalResult ptxopt::linkSource(ModuleOp module, Operation *source,
                                 bool trustsLaunches) {
  SymbolTable symbols(module);
  Region &body = source->getRegion(0);
  for (ModuleOp written : body.getOps<ModuleOp>()) {
    if (failed(checkTarget(written, module)))
      return failure();
    for (Operation &symbol : written.getOps())
      if (failed(linkSymbol(symbols, symbol)))
        return failure();
  }

  for (auto from : body.getOps<FunctionOpInterface>()) {
    auto function = symbols.lookup<FuncOp>(from.getName());
    bool isKernel = from->hasAttr("gpu.kernel") || from->hasAttr("nvvm.kernel");
    if (isKernel && (!function || !function.getKernel()))
      return emitError(from.getLoc(), "no kernel defines ")
             << from.getNameAttr();
    if (!function)
      continue;
    if (function.isExternal() && from.getName().starts_with("__nv_"))
      return emitError(from.getLoc())
             << from.getNameAttr()
             << " needs libdevice: set CUDA_ROOT to a CUDA toolkit, or name "
                "libdevice.10.bc in the target's link";
    if (!from.isExternal())
      function->setLoc(from.getLoc());
    if (isKernel && failed(copyKernelFacts(from, function, trustsLaunches)))
      return failure();
  }
  return verify(module);
}
