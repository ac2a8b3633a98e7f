//===- AttachTarget.cpp - Gives gpu.module our target ---------------------===//
//
// Needs no particular form, and changes only the lists of targets. A module
// that has a `#ptxopt.target` keeps it: the front end knows best.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Target/GPU/Passes.h"
#include "PtxOpt/Target/GPU/Target.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/Regex.h"

namespace ptxopt {
#define GEN_PASS_DEF_ATTACHTARGET
#include "PtxOpt/Target/GPU/Passes.h.inc"
} // namespace ptxopt

using namespace ptxopt;

namespace {
struct AttachTarget : ptxopt::impl::AttachTargetBase<AttachTarget> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

void AttachTarget::runOnOperation() {
  auto fail = [&] {
    signalPassFailure();
    return emitError(getOperation()->getLoc());
  };
  llvm::Regex names(modules.empty() ? ".*" : modules.c_str());
  if (std::string error; !names.isValid(error)) {
    fail() << "invalid value '" << modules << "' for module: " << error;
    return;
  }
  Builder builder(&getContext());
  SmallVector<StringRef> files(link.begin(), link.end());
  auto target = TargetAttr::getChecked(
      fail, &getContext(), StringRef(chip), StringRef(features),
      optLevel.getValue(),
      files.empty() ? ArrayAttr() : builder.getStrArrayAttr(files),
      StringRef(commandLine), StringRef(ptxPasses), StringRef(sassPasses),
      StringRef(allocatedPasses));
  if (!target)
    return;

  getOperation()->walk([&](gpu::GPUModuleOp module) {
    SmallVector<Attribute> targets;
    if (ArrayAttr present = module.getTargetsAttr())
      llvm::append_range(targets, present);
    if (!names.match(module.getName()) ||
        llvm::any_of(targets, llvm::IsaPred<TargetAttr>))
      return;
    targets.push_back(target);
    module.setTargetsAttr(builder.getArrayAttr(targets));
  });
}
