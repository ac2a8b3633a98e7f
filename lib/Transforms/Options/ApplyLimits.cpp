//===- ApplyLimits.cpp - Settles each kernel's limits ---------------------===//
//
// Needs and leaves the ptx dialect, and changes only attributes of functions.
// From weakest to strongest: options for the whole file, a kernel's directives,
// its `ptxopt.` attributes, options that name it. The rules for ptxas's options
// are those seen in ptxas 13.0, as are the warnings.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Occupancy.h"
#include "PtxOpt/Support/KernelName.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "PtxOpt/Support/Verify.h"
#include "PtxOpt/Transforms/Options/Passes.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_APPLYLIMITS
#include "PtxOpt/Transforms/Options/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;
using SM = Multiprocessor;

namespace {
/// One entry of the `limits` option.
struct Limit {
  std::string attribute;
  /// Empty for every kernel.
  StringRef kernel;
  int32_t value;
  bool isUsed = false;
};

struct ApplyLimits : ptx::impl::ApplyLimitsBase<ApplyLimits> {
  using Base::Base;

  void runOnOperation() override;
  LogicalResult parseLimits(SmallVectorImpl<Limit> &parsed);
  void applyFileOptions(FuncOp kernel);
  LogicalResult applyOwnLimits(FuncOp kernel, MutableArrayRef<Limit> parsed);
};
} // namespace

static std::optional<int64_t>
getThreads(std::optional<ArrayRef<int32_t>> shape) {
  if (!shape)
    return std::nullopt;
  return llvm::product_of(*shape, int64_t(1));
}

/// A request for one block limits nothing, and keeps `setmaxnreg` in force.
static void liftRegisterHints(FuncOp kernel) {
  kernel.removeMaxnregAttr();
  if (kernel.removeMinnctapersmAttr() &&
      (kernel.getMaxntid() || kernel.getReqntid()) &&
      llvm::any_of(kernel.getOps<Inst>(),
                   [](Inst inst) { return inst.is(Opcode::Setmaxnreg); }))
    kernel.setMinnctapersm(1);
}

/// Adjusts or drops the directives that cannot be obeyed.
static void dropImpossibleHints(FuncOp kernel) {
  auto warn = [&] { return emitWarning(kernel.getLoc()); };
  if (kernel.getMaxnreg().value_or(SM::minRegisters) < SM::minRegisters) {
    warn() << "For entry " << kernel.getSymName()
           << " adjusting per thread register count of " << *kernel.getMaxnreg()
           << " to lower bound of " << SM::minRegisters;
    kernel.setMaxnreg(SM::minRegisters);
  }
  if (kernel.getMaxnreg() > SM::maxRegisters)
    kernel.removeMaxnregAttr();

  std::optional<uint32_t> blocks = kernel.getMinnctapersm();
  std::optional<int64_t> threads = getThreads(
      kernel.getReqntid() ? kernel.getReqntid() : kernel.getMaxntid());
  if (!blocks)
    return;
  if (!threads)
    warn() << ".minnctapersm is ignored when neither .maxntid nor .reqntid is "
              "specified.";
  else if (!BlockResources{getTarget(kernel).sm,
                           unsigned(std::min<int64_t>(*threads, INT32_MAX))}
                .canReside(*blocks))
    warn() << "Value of minnctapersm for entry " << kernel.getSymName()
           << " is out of range. minnctapersm will be ignored";
  else
    return;
  kernel.removeMinnctapersmAttr();
}

LogicalResult ApplyLimits::parseLimits(SmallVectorImpl<Limit> &parsed) {
  for (StringRef text : limits) {
    auto [name, rest] = text.split('=');
    size_t split = rest.rfind('=');
    Limit &limit = parsed.emplace_back((Setting::prefix + name).str());
    if (split != StringRef::npos)
      limit.kernel = rest.take_front(split);
    if (rest.drop_front(split + 1).getAsInteger(0, limit.value))
      return emitError(UnknownLoc::get(&getContext()), "Invalid value '")
             << rest << "' for " << name;
  }
  return success();
}

void ApplyLimits::applyFileOptions(FuncOp kernel) {
  bool hasBlockSize = kernel.getMaxntid() || kernel.getReqntid();
  if (maxRegisters) {
    if (overrideDirectives || (!hasBlockSize && !kernel.getMaxnreg())) {
      kernel.setMaxnreg(maxRegisters);
      kernel.removeMinnctapersmAttr();
    }
    return;
  }
  if (!maxThreads.empty() && !kernel.getReqntid() &&
      (overrideDirectives || !hasBlockSize)) {
    SmallVector<int32_t, 3> shape(maxThreads.begin(), maxThreads.end());
    shape.resize(3, 1);
    kernel.setMaxntid(shape);
  }
  if (minBlocks && (overrideDirectives || !kernel.getMinnctapersm()))
    kernel.setMinnctapersm(minBlocks);
}

LogicalResult ApplyLimits::applyOwnLimits(FuncOp kernel,
                                          MutableArrayRef<Limit> parsed) {
  auto set = [&](const Limit &limit) {
    kernel->setAttr(limit.attribute,
                    Builder(kernel).getI32IntegerAttr(limit.value));
  };
  for (Limit &limit : parsed) {
    if (!limit.kernel.empty() &&
        llvm::is_contained(getKernelNames(kernel.getSymName()), limit.kernel)) {
      set(limit);
      limit.isUsed = true;
    }
  }
  if (getSetting(kernel, setting::registerCap) ||
      getSetting(kernel, setting::ignoreRegisterHints) == 1) {
    liftRegisterHints(kernel);
  }
  bool hasBlockSize = kernel.getMaxntid() || kernel.getReqntid();
  for (const Limit &limit : llvm::reverse(parsed))
    if (limit.kernel.empty() && !kernel->hasAttr(limit.attribute) &&
        (limit.attribute != setting::blockSize.attribute || !hasBlockSize))
      set(limit);
  if (failed(verifySettings(kernel, /*mayHaveNotes=*/false)))
    return failure();

  auto threads = cast_or_null<IntegerAttr>(
      kernel->removeAttr(setting::blockSize.attribute));
  if (!threads)
    return success();
  std::optional<int64_t> required = getThreads(kernel.getReqntid());
  if (required > threads.getInt())
    return emitError(kernel.getLoc(), "Entry ")
           << kernel.getSymName() << " requires " << *required
           << " threads, more than its block_size of " << threads.getInt();
  if (!required)
    kernel.setMaxntid(ArrayRef<int32_t>{int32_t(threads.getInt()), 1, 1});
  return success();
}

void ApplyLimits::runOnOperation() {
  SmallVector<Limit> parsed;
  if (failed(parseLimits(parsed)))
    return signalPassFailure();
  for (FuncOp function : getOperation().getOps<FuncOp>()) {
    if (!function.getKernel()) {
      if (maxFunctionRegisters && !function.isExternal())
        function.setMaxnreg(maxFunctionRegisters);
      continue;
    }
    if (function.getMaxntid() && function.getReqntid()) {
      emitError(function.getLoc(), "Conflicting directives: .maxntid and "
                                   ".reqntid cannot both be specified");
      return signalPassFailure();
    }
    if (ignoreRegisterHints)
      liftRegisterHints(function);
    applyFileOptions(function);
    if (failed(applyOwnLimits(function, parsed)))
      return signalPassFailure();
    dropImpossibleHints(function);
  }
  // A build gives the same options for all its files, so this is no error.
  for (const Limit &limit : parsed)
    if (!limit.kernel.empty() && !limit.isUsed)
      emitWarning(UnknownLoc::get(&getContext()), "No entry is named '")
          << limit.kernel << "'";
}
