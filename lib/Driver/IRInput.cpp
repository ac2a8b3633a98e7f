//===- IRInput.cpp - The ptx dialect as the input -------------------------===//

#include "IRInput.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Support/SourceLocation.h"
#include "mlir/Parser/Parser.h"

using namespace ptxopt;

bool ptxopt::isIRText(StringRef text) {
  while ((text = text.ltrim()).starts_with("//"))
    text = text.split('\n').second;
  text.consume_front("\"");
  static constexpr StringLiteral openings[] = {"module", "builtin.", "ptx.",
                                               "sass.",  "gpu.",     "#loc"};
  return llvm::any_of(
      openings, [&](StringRef opening) { return text.starts_with(opening); });
}

/// The attribute stands for `.target`, and the options for `-arch`.
static LogicalResult settleTarget(ModuleOp module,
                                  const ptx::ImportOptions &options) {
  if (failed(verifyTarget(module)))
    return failure();
  // Parameters have their places already, so the generation cannot change.
  const TargetInfo &stated = getTarget(module);
  const TargetInfo &target =
      options.target
          ? *options.target
          : *findTarget(defaultTarget.version, stated.isArchSpecific);
  if (stated.kind != target.kind || stated.version > target.version ||
      stated.isArchSpecific > target.isArchSpecific)
    return emitError(module.getLoc(), "A module for \"")
           << stated.name << "\" cannot be compiled for \"" << target.name
           << '"';
  setTarget(module, target);
  WalkResult result = module.walk([&](ptx::Inst inst) -> WalkResult {
    if (!target.isArchSpecific && inst.is(ptx::InstructionInfo::NeedsSm90a))
      return inst.emitOpError("needs -arch=sm_90a");
    return success();
  });
  return failure(result.wasInterrupted());
}

OwningOpRef<ModuleOp> ptxopt::parseIR(StringRef text, StringRef fileName,
                                      MLIRContext *context,
                                      const ptx::ImportOptions &options) {
  // It is the importer that gives functions the signatures that ptxas expects.
  if (options.isRelocatable) {
    emitError(UnknownLoc::get(context),
              "An object for nvlink needs PTX as the input");
    return nullptr;
  }
  context->loadDialect<ptx::PTXDialect>();
  // The copy ends in the null that MLIR's lexer stops at.
  auto module = parseSourceString<ModuleOp>(text.str(), context, fileName);
  if (!module)
    return nullptr;
  for (Operation &op : module->getOps())
    if (!isa<ptx::FuncOp, ptx::GlobalOp>(op)) {
      emitError(op.getLoc(), "A module may hold only ptx.func and ptx.global");
      return nullptr;
    }
  return failed(settleTarget(*module, options)) ? nullptr : std::move(module);
}

static Location markSourceLine(Location location) {
  auto line = location->findInstanceOf<FileLineColLoc>();
  return line && !findSourceLocation(location)
             ? FusedLoc::get({location}, line, location.getContext())
             : location;
}

void ptxopt::markSourceLines(ModuleOp module) {
  module.walk([](Operation *op) { op->setLoc(markSourceLine(op->getLoc())); });
  module.walk([](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(markSourceLine(argument.getLoc()));
  });
}
