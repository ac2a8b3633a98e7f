//===- Memory.h - What all accesses to memory share -------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_MEMORY_H
#define PTXOPT_CONVERSION_PTXTOSASS_MEMORY_H

#include "Selector.h"

namespace ptxopt::sass {

/// The address in source `slot`, of state space `space`. One in the cluster's
/// shared memory becomes generic, and a kernel parameter's a constant's.
Address getAddress(Selector &selector, ptx::Inst inst, ptx::Mod space,
                   unsigned slot = 0);
/// The same in shared memory, which a generic address must then be in.
Address getSharedAddress(Selector &selector, ptx::Inst inst, unsigned slot);
/// The address in source `slot` with its offset added, as two words.
Words getPointer(Selector &selector, ptx::Inst inst, unsigned slot);
/// The generic form of `address`, which is of state space `space`.
Words toGeneric(Selector &selector, ptx::Mod space, Value address);
/// What the driver or the linker resolves `symbol` to.
Words getLinkedAddress(Selector &selector, FlatSymbolRefAttr symbol);
/// The bit that the high word of a handle has if it is of that kind.
inline uint32_t getKindBit(ptx::Mod reference) {
  return 1u << (reference == ptx::Mod::Texref       ? 29
                : reference == ptx::Mod::Samplerref ? 30
                                                    : 31);
}
/// Fills the address slots of `spec`, and its object.
void setAddress(InstSpec &spec, const Address &address);
/// Gives `spec` the cache policy of `inst`, if both have a place for one.
void setCachePolicy(Selector &selector, InstSpec &spec, ptx::Inst inst);

/// The modifier of an access of that many bytes.
Mod getSize(unsigned bytes, bool isSigned = false);
/// The modifier for a cache operator, an eviction priority or a prefetch size.
Mod getCacheHint(ptx::Mod qualifier);
/// A load or store without qualifiers. The data of a store is its last source.
InstSpec getPlainAccess(const Address &address, unsigned bytes, bool stores);
Source loadWord(Selector &selector, const Address &address);
void storeWord(Selector &selector, const Address &address, const Source &word,
               const Source &guard = {});
/// Packs elements of `bits` bits as they lie in memory.
Words joinElements(Selector &selector, Words elements, unsigned bits);
/// The first `count` elements of `words`. Bytes are extended.
Words splitElements(Selector &selector, ArrayRef<Source> words, unsigned bits,
                    unsigned count, bool isSigned = false);

/// The modifier of a strong access within `scope`.
Mod getStrongOrder(ptx::Mod scope);
/// Under the current guard, makes earlier accesses visible within `scope`.
void emitRelease(Selector &selector, ptx::Mod scope, bool isSequential = false);
/// Under the current guard, lets later loads see what `scope` has released.
void emitAcquire(Selector &selector, ptx::Mod scope);
/// The same after `access`, if it acquires.
void emitAcquireAfter(Selector &selector, ptx::Inst access, ptx::Mod scope);
/// Under the current guard, waits until every earlier load has its value.
void emitWaitForLoads(Selector &selector);

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_MEMORY_H
