//===- InitAll.cpp - Registration for tools -------------------------------===//

#include "PtxOpt/InitAll.h"
#include "PtxOpt/Conversion/PTXToSASS/Passes.h"
#include "PtxOpt/Dialect/PTX/Inliner.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Pipeline/Pipeline.h"
#include "PtxOpt/Target/GPU/Registration.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "PtxOpt/Transforms/SASS/Combine/Passes.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"

void ptxopt::registerAllDialects(DialectRegistry &registry) {
  registry.insert<ptx::PTXDialect, sass::SASSDialect>();
  ptx::registerInlinerExtension(registry);
  registerGPUTarget(registry);
}

void ptxopt::registerAllPasses() {
  ptx::registerOptionPasses();
  ptx::registerPTXPasses();
  sass::registerPTXToSASSPasses();
  sass::registerCombinePasses();
  sass::registerSASSControlFlowPasses();
  sass::registerRegistersPasses();
  sass::registerFinalizePasses();

  registerPipeline();
  registerGPUPipeline();
}
