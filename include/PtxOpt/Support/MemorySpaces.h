//===- MemorySpaces.h - What instructions read and write ---*- C++ -*-===//

#ifndef PTXOPT_SUPPORT_MEMORYSPACES_H
#define PTXOPT_SUPPORT_MEMORYSPACES_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ptxopt {

struct GlobalMemory : SideEffects::Resource::Base<GlobalMemory> {
  StringRef getName() final { return "global"; }
};
struct SharedMemory : SideEffects::Resource::Base<SharedMemory> {
  StringRef getName() final { return "shared"; }
};
struct LocalMemory : SideEffects::Resource::Base<LocalMemory> {
  StringRef getName() final { return "local"; }
};

/// Adds `effect` on `space`. A null one stands for every space, and for the
/// state outside memory.
inline void addEffect(SmallVectorImpl<MemoryEffects::EffectInstance> &effects,
                      MemoryEffects::Effect *effect,
                      SideEffects::Resource *space) {
  if (space) {
    effects.emplace_back(effect, space);
    return;
  }
  effects.append({{effect},
                  {effect, GlobalMemory::get()},
                  {effect, SharedMemory::get()},
                  {effect, LocalMemory::get()}});
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_MEMORYSPACES_H
