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

/// The places in bank 0 that describe the driver's share of shared memory.
static constexpr uint32_t reservedEnd = 0x68, secondReservedOffset = 0x6c;

static Source getDriverWord(uint32_t offset) {
  return Operand::constant(0, offset);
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
    return getDriverWord(bank0::environment + 4 * index);
  for (auto [first, offset] : {std::pair(Register::NtidX, bank0::blockSize),
                               {Register::NctaidX, bank0::gridSize},
                               {Register::NclusteridX, bank0::numClusters},
                               {Register::ClusterNctaidX, bank0::clusterSize}})
    if (isAmong(first))
      return getDriverWord(offset + 4 * index);

  bool namesCluster = isAmong(Register::ClusteridX);
  if (!namesCluster && !isAmong(Register::ClusterCtaidX))
    return {};
  Source block = s.getSpecialRegister(blockIds[index]);
  Source size = getDriverWord(bank0::clusterSize + 4 * index);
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
    return {getDriverWord(bank0::numMultiprocessors)};
  case Register::ClusterCtarank:
    return {s.getSpecialRegister(Mod::SR_CGACTAID)};
  case Register::ClusterNctarank:
    return {getDriverWord(bank0::blocksPerCluster)};
  case Register::IsExplicitCluster:
    return {s.compare(Mod::EQ, getDriverWord(bank0::isClusterLaunch), imm(1),
                      false)};
  case Register::DynamicSmemSize:
    return {getDriverWord(bank0::dynamicSharedSize)};
  case Register::TotalSmemSize:
    return {s.sub(s.getSpecialRegister(Mod::SR_SMEMSZ),
                  getDriverWord(bank0::reservedSharedSize))};
  case Register::AggrSmemSize:
    return {s.min(s.getSpecialRegister(Mod::SR_SMEMSZ),
                  getDriverWord(bank0::totalSharedLimit), false)};
  case Register::ReservedSmemOffsetBegin:
  case Register::ReservedSmemOffset0:
    return {imm(0)};
  case Register::ReservedSmemOffset1:
    return {getDriverWord(secondReservedOffset)};
  case Register::ReservedSmemOffsetEnd:
    return {getDriverWord(reservedEnd)};
  case Register::ReservedSmemOffsetCap:
    return {imm(reservedSharedBytes)};
  case Register::Gridid:
    return getConstantWords(Operand::constant(0, bank0::gridId), 2);
  case Register::CurrentGraphExec:
    return getConstantWords(Operand::constant(0, bank0::graph), 2);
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
