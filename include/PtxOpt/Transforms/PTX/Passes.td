//===- Passes.td - The optimizer of the ptx dialect --------*- tablegen -*-===//

include "PtxOpt/Transforms/Utils/PatternDrivers.td"

class FunctionPass<string flag> : Pass<flag, "::ptxopt::ptx::FuncOp">;
class ModulePass<string flag> : Pass<flag, "::mlir::ModuleOp">;

def Inline : ModulePass<"ptx-inline"> {
  let summary = "Inline calls and drop unused functions";
  let options = [
    Option<"keepVisible", "keep-visible", "bool", "false",
           "The module is an object: others may call or replace its functions">,
    Option<"maxGrowth", "max-growth", "unsigned", "8000",
           "The most instructions that the copies of one function may add">];
}

def Simplify : FunctionPass<"ptx-simplify"> {
  let summary = "Fold, simplify and share instructions; drop dead code";
}

def InferAddressSpaces : FunctionPass<"ptx-infer-address-spaces"> {
  let summary = "Give generic accesses the state space of their pointer";
}

def RotateLoops : FunctionPass<"ptx-rotate-loops"> {
  let summary = "Move the test of a loop from its top to its bottom";
}

def UnrollLoops : FunctionPass<"ptx-unroll-loops"> {
  let summary = "Unroll counted loops, fully or with a remainder";
  let options = [
    Option<"maxFullSize", "max-full-size", "unsigned", "512",
           "The most instructions that a fully unrolled loop may have">,
    Option<"maxPartialSize", "max-partial-size", "unsigned", "256",
           "The most instructions that a partly unrolled loop may have">];
}

def FoldAddresses : FunctionPass<"ptx-fold-addresses"> {
  let summary = "Take constants and variables out of addresses, to share the rest";
}

def ForwardParameters : FunctionPass<"ptx-forward-parameters"> {
  let summary = "Read a local copy of a kernel's parameters from the parameters";
}

def PromoteLocals : FunctionPass<"ptx-promote-locals"> {
  let summary = "Keep local variables in registers";
}

def MergeAccesses : ModulePass<"ptx-merge-accesses"> {
  let summary = "Drop repeated loads and dead stores; join accesses into vectors";
  let options = [
    Option<"relocatable", "relocatable", "bool", "false",
           "The linker decides where shared variables lie">];
}

def HoistInvariants : FunctionPass<"ptx-hoist-invariants"> {
  let summary = "Move loop-invariant instructions out of their loops";
}

def PrefetchLoads : FunctionPass<"ptx-prefetch-loads"> {
  let summary = "Start global loads an iteration early, across CTA barriers";
  let options = [
    Option<"maxWords", "max-words", "unsigned", "16",
           "The most registers that one loop's prefetched values may take">,
    greedyOption];
}

def LocalsToShared : ModulePass<"ptx-locals-to-shared"> {
  let summary = "Keep dynamically indexed local arrays in shared memory";
}

def PrefetchBlocks : FunctionPass<"ptx-prefetch-blocks"> {
  let summary = "In a large grid, bring a later block's data into the L2 cache";
  let options = [
    Option<"leastBytes", "least-bytes", "unsigned", "24 << 20",
           "A grid that loads less may well find it all in the cache">,
    Option<"threadsAhead", "threads-ahead", "unsigned", "1 << 18",
           "How far ahead to prefetch: about the threads that a GPU holds">];
}

def VersionBlocks : ModulePass<"ptx-version-blocks"> {
  let summary = "Let loads pass stores, after testing that their addresses are apart";
}

def WidenFetches : FunctionPass<"ptx-widen-fetches"> {
  let summary = "Have the L2 cache fetch whole lines for tiles with short rows";
}

def FormCarryChains : FunctionPass<"ptx-form-carry-chains"> {
  let summary = "Turn carries written as compares or wide sums into carry flags";
}

def AggregateAtomics : FunctionPass<"ptx-aggregate-atomics"> {
  let summary = "Let one lane do a warp's atomic updates of one address";
}

def FuseMultiplyAdd : FunctionPass<"ptx-fuse-multiply-add"> {
  let summary = "Fuse products into the sums that use them";
  let options = [
    Option<"fmad", "fmad", "bool", "true",
           "Fuse floating-point ones too, where the PTX allows it">];
}
