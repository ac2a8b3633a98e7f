//===- SpecialRegisters.cpp - Thread numbers, sizes and clocks ------------===//
//
// Where each of them is kept was read from ptxas's output.
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

using namespace ptxopt;
using namespace ptxopt::sass;
using Register = ptx::SpecialRegister;

static constexpr Mod threadIds[] = {Mod::SR_TID_X, Mod::SR_TID_Y,
                                    Mod::SR_TID_Z};
static constexpr Mod blockIds[] = {Mod::SR_CTAID_X, Mod::SR_CTAID_Y,
                                   Mod::SR_CTAID_Z};

static Source getDriverWord(uint32_t offset) {
  return Operand::constant(0, offset);
}

/// The same for an offset that some targets lack.
static Source getDriverWord(Selector &s, uint32_t DriverBank::*member,
                            unsigned index = 0) {
  uint32_t offset = s.getTarget().bank0.*member;
  if (!offset)
    s.fail(s.getTarget().name + " has no such register");
  return getDriverWord(offset + 4 * index);
}

/// The quotient by a cluster's size, which is at most 16. The high half is
/// divided first, so that both dividends are exact as floats, and half a unit
/// keeps each quotient clear of the reciprocal's error.
static Source divideByClusterSize(Selector &s, const Source &dividend,
                                  const Source &size) {
  auto toFloat = [&](const Source &word) {
    return s.compute(Opcode::I2FP, Mod::U32, word);
  };
  Source reciprocal = s.compute(Opcode::MUFU, Mod::RCP, toFloat(size));
  auto divide = [&](const Source &part) {
    Source middle = s.compute(
        Opcode::FADD, {}, {toFloat(part), imm(llvm::bit_cast<uint32_t>(0.5f))});
    return s.compute(Opcode::F2I, {Mod::U32, Mod::TRUNC},
                     s.compute(Opcode::FMUL, {}, {middle, reciprocal}));
  };
  Source high =
      s.shiftLeft(divide(s.shiftRight(dividend, imm(16), false)), imm(16));
  return s.add(high, divide(s.sub(dividend, s.mul(high, size))));
}

/// The registers that come in numbered families; empty for another.
static Source readNumbered(Selector &s, Register name) {
  unsigned index;
  auto isAmong = [&](Register first, unsigned count = 3) {
    index = unsigned(name) - unsigned(first);
    return index < count;
  };
  if (isAmong(Register::TidX))
    return s.getSpecialRegister(threadIds[index]);
  if (isAmong(Register::CtaidX))
    return s.getSpecialRegister(blockIds[index]);
  if (isAmong(Register::Envreg0, 32))
    return getDriverWord(s, &DriverBank::environment, index);
  if (isAmong(Register::NtidX))
    return getDriverWord(DriverBank::blockSize + 4 * index);
  if (isAmong(Register::NctaidX))
    return getDriverWord(DriverBank::gridSize + 4 * index);
  if (isAmong(Register::NclusteridX))
    return getDriverWord(s, &DriverBank::numClusters, index);
  if (isAmong(Register::ClusterNctaidX))
    return getDriverWord(s, &DriverBank::clusterSize, index);

  bool namesCluster = isAmong(Register::ClusteridX);
  if (!namesCluster && !isAmong(Register::ClusterCtaidX))
    return {};
  Source block = s.getSpecialRegister(blockIds[index]);
  Source size = getDriverWord(s, &DriverBank::clusterSize, index);
  Source cluster = divideByClusterSize(s, block, size);
  return namesCluster ? cluster : s.sub(block, s.mul(cluster, size));
}

static Words read(Selector &s, Register name) {
  static constexpr Mod counters[] = {Mod::SR_PM0, Mod::SR_PM1, Mod::SR_PM2,
                                     Mod::SR_PM3, Mod::SR_PM4, Mod::SR_PM5,
                                     Mod::SR_PM6, Mod::SR_PM7};
  if (Source word = readNumbered(s, name))
    return {word};
  auto secondByte = [&](Mod whole, unsigned bits) {
    Source word = s.compute(Opcode::S2R, whole, {});
    return s.extend(s.shiftRight(word, imm(8), false), bits, false);
  };
  auto clock = [&](Mod size, Mod which) {
    return getWords(s.emitGuarded({Opcode::CS2R, {size, which}}).getDest(0));
  };
  if (name >= Register::Pm0 && name <= Register::Pm7Wide)
    return clock(name <= Register::Pm7 ? Mod::B32 : Mod::B64,
                 counters[(unsigned(name) - unsigned(Register::Pm0)) % 8]);
  switch (name) {
  case Register::Laneid:
    return {s.getSpecialRegister(Mod::SR_LANEID)};
  case Register::LanemaskEq:
    return {s.getSpecialRegister(Mod::SR_EQMASK)};
  case Register::LanemaskLe:
    return {s.getSpecialRegister(Mod::SR_LEMASK)};
  case Register::LanemaskLt:
    return {s.getSpecialRegister(Mod::SR_LTMASK)};
  case Register::LanemaskGe:
    return {s.getSpecialRegister(Mod::SR_GEMASK)};
  case Register::LanemaskGt:
    return {s.getSpecialRegister(Mod::SR_GTMASK)};
  case Register::Warpid:
    return {secondByte(Mod::SR_VIRTID, 7)};
  case Register::Nwarpid:
    return {secondByte(Mod::SR_VIRTCFG, 8)};
  case Register::Smid:
    return {s.compute(Opcode::S2R, Mod::SR_VIRTUALSMID, {})};
  case Register::Nsmid:
    return {getDriverWord(DriverBank::numMultiprocessors)};
  case Register::ClusterCtarank:
    return {s.getSpecialRegister(Mod::SR_CGACTAID)};
  case Register::ClusterNctarank:
    return {getDriverWord(s, &DriverBank::blocksPerCluster)};
  case Register::IsExplicitCluster:
    return {s.compare(Mod::EQ, getDriverWord(s, &DriverBank::isClusterLaunch),
                      imm(1), false)};
  case Register::DynamicSmemSize:
    return {getDriverWord(DriverBank::dynamicSharedSize)};
  case Register::TotalSmemSize:
    return {s.sub(s.getSpecialRegister(Mod::SR_SMEMSZ),
                  getDriverWord(DriverBank::reservedSharedSize))};
  case Register::AggrSmemSize:
    return {s.min(s.getSpecialRegister(Mod::SR_SMEMSZ),
                  getDriverWord(s, &DriverBank::totalSharedLimit), false)};
  case Register::ReservedSmemOffsetBegin:
  case Register::ReservedSmemOffset0:
    return s.getTarget().firstSharedAddress ? Words{imm(0)}
                                            : read(s, Register::TotalSmemSize);
  case Register::ReservedSmemOffset1:
    return {getDriverWord(s, &DriverBank::secondReservedOffset)};
  case Register::ReservedSmemOffsetEnd:
    return {getDriverWord(s, &DriverBank::reservedSharedEnd)};
  case Register::ReservedSmemOffsetCap:
    if (uint32_t first = s.getTarget().firstSharedAddress)
      return {imm(first)};
    return {s.getSpecialRegister(Mod::SR_SMEMSZ)};
  case Register::Gridid:
    return getConstantWords(Operand::constant(0, DriverBank::gridId), 2);
  case Register::CurrentGraphExec:
    return getConstantWords(Operand::constant(0, s.getTarget().bank0.graph), 2);
  case Register::Clock:
    return clock(Mod::B32, Mod::SR_CLOCKLO);
  case Register::ClockHi:
    return clock(Mod::B32, Mod::SR_CLOCKHI);
  case Register::Clock64:
    return clock(Mod::B64, Mod::SR_CLOCKLO);
  case Register::GlobaltimerLo:
    return clock(Mod::B32, Mod::SR_GLOBALTIMERLO);
  case Register::GlobaltimerHi:
    return clock(Mod::B32, Mod::SR_GLOBALTIMERHI);
  case Register::Globaltimer:
    return clock(Mod::B64, Mod::SR_GLOBALTIMERLO);
  default:
    llvm_unreachable("a special register without a place");
  }
}

bool sass::selectSpecialRegister(Selector &s, ptx::Inst inst) {
  if (!inst.is(ptx::Opcode::Sreg) && !inst.is(ptx::Opcode::Sample))
    return false;
  return s.setResults(read(s, inst.getSpecialRegister()));
}
