//===- SetCacheOperators.cpp - ptxas's -dlcm and the like -----------------===//
//
// Needs and leaves the ptx dialect. An access keeps what it has if PTX allows
// it no such operator, as with a volatile one. Linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Transforms/Options/Passes.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_SETCACHEOPERATORS
#include "PtxOpt/Transforms/Options/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

static void setOperator(Inst access, Mod wanted, bool isForced) {
  Mod space = access.getSpace(), old = access.get(Field::CacheOperator);
  if (wanted == Mod::None || (space != Mod::None && space != Mod::Global) ||
      (old != Mod::None && !isForced))
    return;
  Modifiers modifiers = access.getModifiers();
  modifiers.replace(old, wanted);
  if (access.getInfo().match(modifiers))
    access.setModifiers(modifiers);
}

namespace {
struct SetCacheOperators : ptx::impl::SetCacheOperatorsBase<SetCacheOperators> {
  using Base::Base;

  void runOnOperation() override {
    Mod forLoads = lookUpMod(load), forStores = lookUpMod(store);
    getOperation().walk([&](Inst inst) {
      if (inst.is(Opcode::Ld))
        setOperator(inst, forLoads, forceLoad);
      else if (inst.is(Opcode::St))
        setOperator(inst, forStores, forceStore);
    });
  }
};
} // namespace
