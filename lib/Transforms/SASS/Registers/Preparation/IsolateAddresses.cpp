//===- IsolateAddresses.cpp - Addresses that become immediates ------------===//
//
// Needs virtual registers, and runs after the passes that fold constants into
// their users. Leaves only moves of one word reading the parts of the address
// table that the emitter turns into immediates. Linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Target/Cubin/AddressTable.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_ISOLATEADDRESSES
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

static void isolate(Inst inst, unsigned slot) {
  bool isLoad = inst.is(Opcode::ULDC) || inst.is(Opcode::LDC);
  unsigned width = isLoad ? inst->getNumResults()
                          : inst.getInstruction().getSourceWidth(slot);
  if ((inst.is(Opcode::MOV) || inst.is(Opcode::ULDC)) && width == 1)
    return;
  sass::Builder builder(inst.getContext());
  builder.setInsertionPoint(inst);
  builder.setLocation(inst.getLoc());
  Operand constant = inst.getInstruction().sources[slot];
  RegisterFile file =
      isLoad ? getFile(inst->getResult(0)) : RegisterFile::General;
  SmallVector<Value, 2> words;
  for (unsigned index = 0; index < width; ++index)
    words.push_back(builder.toRegister(
        Operand::constant(constant.bank, constant.value + 4 * index), file));
  if (isLoad) {
    inst->replaceAllUsesWith(words);
    return inst.erase();
  }
  Source source{ValueRange(words)};
  source.operand.flags = constant.flags;
  source.operand.swizzle = constant.swizzle;
  inst.setSource(slot, source);
}

namespace {
struct IsolateAddresses : sass::impl::IsolateAddressesBase<IsolateAddresses> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::Isolated)))
      return signalPassFailure();
    auto becomesImmediate = [&](const Operand &source) {
      std::optional<uint32_t> offset = cubin::getTableOffset(source);
      return offset && (relocatable || *offset >= cubin::bankBytes);
    };
    for (Inst inst :
         llvm::make_early_inc_range(getOperation().getOps<Inst>())) {
      // An instruction has at most one constant.
      ArrayRef<Operand> sources = inst.getInstruction().getSources();
      if (const Operand *source = llvm::find_if(sources, becomesImmediate);
          source != sources.end())
        isolate(inst, source - sources.begin());
    }
  }
};
} // namespace
