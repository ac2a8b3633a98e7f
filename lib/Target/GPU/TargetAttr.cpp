//===- TargetAttr.cpp - PtxOpt as a target of gpu.module ------------------===//
//
// Upstream's NVVM target translates the module, links libdevice and prints PTX,
// all in memory. Compile.cpp takes it from there.
//
//===----------------------------------------------------------------------===//

#include "Compile.h"
#include "PtxOpt/Driver/CommandLine.h"
#include "SourceMap.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace ptxopt;

#define GET_ATTRDEF_CLASSES
#include "PtxOpt/Target/GPU/Target.cpp.inc"

/// A cubin does not say how much is spilled, so `serializeToObject` leaves the
/// figures on the module under this name, for `createObject`.
static constexpr StringLiteral figuresName = "ptxopt.kernels";

void PtxOptDialect::initialize() {
  getContext()->loadDialect<NVVM::NVVMDialect>();
  addAttributes<TargetAttr>();
}

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 StringRef chip, StringRef features,
                                 unsigned level, ArrayAttr link, StringRef,
                                 StringRef, StringRef, StringRef) {
  if (!findTarget(chip))
    return emitError() << "PtxOpt compiles for " << listTargets(false)
                       << ", and with --experimental-targets for "
                       << listTargets(true) << ", not '" << chip << "'";
  // LLVM ends the process if the version is too old for the chip.
  unsigned version;
  if (StringRef digits = features;
      !digits.consume_front("+ptx") || digits.size() != 2 ||
      digits.getAsInteger(10, version) || version < 80 || version == 89 ||
      version > 90)
    return emitError() << "features must be one of +ptx80 to +ptx88, or "
                          "+ptx90, not '"
                       << features << "'";
  if (level > 3)
    return emitError() << "the optimization level must be from 0 to 3";
  if (link &&
      !llvm::all_of(link, llvm::IsaPred<StringAttr, DenseResourceElementsAttr>))
    return emitError() << "link takes the names of files, or resources";
  return success();
}

static NVVM::NVVMTargetAttr getNVVMTarget(TargetAttr target) {
  return NVVM::NVVMTargetAttr::get(target.getContext(), target.getO(),
                                   "nvptx64-nvidia-cuda", target.getChip(),
                                   target.getFeatures(), {}, target.getLink());
}

LogicalResult TargetAttr::verifyTarget(Operation *module) const {
  return getNVVMTarget(*this).verifyTarget(module);
}

static std::optional<SmallVector<char, 0>>
serializeWithNVVM(TargetAttr target, Operation *module,
                  const gpu::TargetOptions &options) {
  return cast<gpu::TargetAttrInterface>(getNVVMTarget(target))
      .serializeToObject(module, options);
}

/// Upstream makes dynamic shared memory internal, and LLVM then gives it one
/// static byte.
static void exposeDynamicShared(Operation *module) {
  module->walk([](LLVM::GlobalOp global) {
    auto array = dyn_cast<LLVM::LLVMArrayType>(global.getGlobalType());
    if (array && array.getNumElements() == 0 &&
        global.getAddrSpace() == unsigned(NVVM::NVVMMemorySpace::Shared) &&
        !global.getValueOrNull() && !global.getInitializerBlock())
      global.setLinkage(LLVM::Linkage::External);
  });
}

/// Makes the PTX of a copy of `source` whose only debug info is line tables.
static FailureOr<SmallVector<char, 0>>
generatePTX(TargetAttr target, Operation *source,
            const gpu::TargetOptions &options,
            std::optional<SourceMap> &locations) {
  OwningOpRef<ModuleOp> holder = ModuleOp::create(source->getLoc());
  Operation *copy = source->clone();
  holder->push_back(copy);
  copy->walk([](Operation *op) {
    if (auto global = dyn_cast<LLVM::GlobalOp>(op))
      global.removeDbgExprsAttr();
    if (isa<ModuleOp, LLVM::DbgDeclareOp, LLVM::DbgLabelOp, LLVM::DbgValueOp>(
            op))
      op->erase();
  });
  exposeDynamicShared(copy);
  locations.emplace(copy);
  PassManager manager(source->getContext());
  manager.enableVerifier(false);
  manager.addPass(LLVM::createDIScopeForLLVMFuncOpPass(
      {LLVM::DIEmissionKind::DebugDirectivesOnly}));
  if (failed(manager.run(*holder)))
    return failure();

  std::optional<SmallVector<char, 0>> ptx =
      serializeWithNVVM(target, copy,
                        {options.getToolkitPath(),
                         options.getLibrariesToLink(),
                         {},
                         {},
                         gpu::CompilationTarget::Assembly,
                         {},
                         options.getInitialLlvmIRCallback(),
                         options.getLinkedLlvmIRCallback(),
                         options.getOptimizedLlvmIRCallback(),
                         options.getISACallback()});
  if (!ptx)
    return failure();
  return std::move(*ptx);
}

/// A cubin also stands in for a fatbin, upstream's default: both load alike.
static bool asksForCubin(const gpu::TargetOptions &options) {
  return options.getCompilationTarget() == gpu::CompilationTarget::Binary ||
         options.getCompilationTarget() == gpu::CompilationTarget::Fatbin;
}

std::optional<SmallVector<char, 0>>
TargetAttr::serializeToObject(Operation *module,
                              const gpu::TargetOptions &options) const {
  if (!isa<gpu::GPUModuleOp>(module)) {
    module->emitOpError("is not a gpu.module");
    return std::nullopt;
  }
  if (!asksForCubin(options)) {
    if (module->getRegion(0).getOps<ModuleOp>().empty()) {
      // The PTX that we would compile, so that it can be tuned.
      OwningOpRef<Operation *> copy = module->clone();
      exposeDynamicShared(*copy);
      return serializeWithNVVM(*this, *copy, options);
    }
    emitError(module->getLoc(), "ptx ops can only be compiled to a cubin");
    return std::nullopt;
  }
  FailureOr<CompiledModule> compiled =
      compileGPUModule(module, *this, options.getCmdOptions(),
                       [&](std::optional<SourceMap> &locations) {
                         return generatePTX(*this, module, options, locations);
                       });
  if (failed(compiled))
    return std::nullopt;
  module->setDiscardableAttr(figuresName, compiled->kernels);
  return std::move(compiled->cubin);
}

static gpu::KernelTableAttr takeKernelTable(Operation *module) {
  auto figures = dyn_cast_or_null<DictionaryAttr>(
      module->removeDiscardableAttr(figuresName));
  if (!figures || figures.empty())
    return {};
  MLIRContext *context = module->getContext();
  SymbolTable symbols(module);
  SmallVector<gpu::KernelMetadataAttr> kernels;
  for (NamedAttribute kernel : figures) {
    // A kernel in the ptx dialect has a type only if the module declares it.
    auto function = symbols.lookup<FunctionOpInterface>(kernel.getName());
    kernels.push_back(gpu::KernelMetadataAttr::get(
        kernel.getName(),
        function ? function.getFunctionType() : NoneType::get(context),
        function ? function.getAllArgAttrs() : nullptr,
        cast<DictionaryAttr>(kernel.getValue())));
  }
  return gpu::KernelTableAttr::get(context, kernels);
}

/// An object names upstream's target, so that stock tools such as
/// `mlir-translate` can read it, unless the module selects its object by ours.
static Attribute getObjectTarget(TargetAttr target, gpu::GPUModuleOp module) {
  auto selector = dyn_cast_or_null<gpu::SelectObjectAttr>(
      module.getOffloadingHandlerAttr());
  if (selector && selector.getTarget() == target)
    return target;
  return getNVVMTarget(target);
}

Attribute TargetAttr::createObject(Operation *module,
                                   const SmallVector<char, 0> &object,
                                   const gpu::TargetOptions &options) const {
  Builder builder(getContext());
  NamedAttrList properties;
  properties.set("compiler", builder.getStringAttr("PtxOpt"));
  if (!options.getELFSection().empty())
    properties.set(gpu::elfSectionName,
                   builder.getStringAttr(options.getELFSection()));
  return gpu::ObjectAttr::get(
      getObjectTarget(*this, cast<gpu::GPUModuleOp>(module)),
      asksForCubin(options) ? gpu::CompilationTarget::Binary
                            : options.getCompilationTarget(),
      builder.getStringAttr(StringRef(object.data(), object.size())),
      properties.getDictionary(getContext()), takeKernelTable(module));
}
