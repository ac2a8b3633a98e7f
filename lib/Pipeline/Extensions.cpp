//===- Extensions.cpp - A front end's passes, as text ---------------------===//

#include "PtxOpt/Pipeline/Extensions.h"
#include "PtxOpt/Pipeline/Pipeline.h"
#include "mlir/Pass/PassRegistry.h"

using namespace ptxopt;

LogicalResult Extensions::operator()(ExtensionPoint point,
                                     OpPassManager &manager,
                                     std::string &error) const {
  StringRef text = point == ExtensionPoint::PTX    ? ptx
                   : point == ExtensionPoint::SASS ? sass
                                                   : allocated;
  llvm::raw_string_ostream errors(error);
  return parsePassPipeline(text, manager, errors);
}
