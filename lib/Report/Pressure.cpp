//===- Pressure.cpp - Which lines cost the registers ----------------------===//

#include "Gather.h"
#include "PtxOpt/Analysis/Liveness.h"

#include <map>

using namespace ptxopt;
using namespace ptxopt::report;
using sass::Liveness;
using sass::RegisterFile;

using RegistersByLine = std::map<Place, unsigned>;

/// The instruction that computed `value`, seen through copies and block
/// arguments. Round a loop, that is the update and not the initial value.
static Location findOrigin(Value value, const ControlFlow &flow) {
  constexpr unsigned maxSteps = 16;
  for (unsigned step = 0; step < maxSteps; ++step) {
    if (auto inst = value.getDefiningOp<sass::Inst>()) {
      if (!inst.is(sass::Opcode::COPY) || inst->getNumOperands() != 1)
        break;
      value = inst->getOperand(0);
      continue;
    }
    ArrayRef<unsigned> predecessors =
        flow.getPredecessors(flow.getIndex(value.getParentBlock()));
    if (predecessors.empty())
      break;
    // Edges are split, so the branch has no operands but the arguments.
    value = flow.getBlock(predecessors.back())
                ->back()
                .getOperand(cast<BlockArgument>(value).getArgNumber());
  }
  return value.getLoc();
}

static llvm::BitVector findLiveBefore(const Liveness &liveness, unsigned block,
                                      unsigned position) {
  llvm::BitVector live(liveness.getNumValues());
  for (sass::ValueId id : liveness.getLiveIn(block))
    live.set(id);
  for (unsigned earlier : llvm::seq(liveness.getBegin(block), position)) {
    const Liveness::Point &point = liveness.getPoint(earlier);
    for (Liveness::Use use : point.uses)
      if (use.kills)
        live.reset(use.id);
    for (sass::ValueId id : point.getDefs())
      live[id] = !liveness.isDead(id);
  }
  return live;
}

static std::vector<LineRegisters> sortDown(const RegistersByLine &lines) {
  std::vector<LineRegisters> sorted;
  for (auto [place, registers] : lines)
    if (registers)
      sorted.push_back({place, registers});
  llvm::stable_sort(sorted, [](const LineRegisters &a, const LineRegisters &b) {
    return a.registers > b.registers;
  });
  return sorted;
}

Pressure report::measurePressure(sass::FuncOp function, const Report &report) {
  ControlFlow flow(function.getBody());
  Liveness liveness(flow);
  Pressure pressure;
  RegistersByLine needs;
  unsigned peakBlock = 0, peakPosition = liveness.getBegin(0) + 1;
  for (unsigned block = 0; block < flow.size(); ++block)
    liveness.forEachDemand(block, [&](unsigned position, auto &demand) {
      sass::Inst inst = liveness.getPoint(position).inst;
      if (!inst)
        return;
      unsigned registers = demand[RegisterFile::General];
      unsigned line = getPTXLine(inst.getLoc());
      pressure.points.push_back({registers, line, bool(flow.getLoop(block))});
      unsigned &need = needs[report.getPlace(line)];
      need = std::max(need, registers);
      if (registers > pressure.peak)
        std::tie(pressure.peak, peakBlock, peakPosition) =
            std::tuple(registers, block, position);
    });

  constexpr size_t maxPeakLines = 5;
  constexpr double nearPeak = 0.9;
  pressure.peakLines = sortDown(needs);
  llvm::erase_if(pressure.peakLines, [&](const LineRegisters &line) {
    return line.registers < nearPeak * pressure.peak;
  });
  pressure.peakLines.resize(std::min(pressure.peakLines.size(), maxPeakLines));

  RegistersByLine owners;
  unsigned left = pressure.peak;
  llvm::BitVector live = findLiveBefore(liveness, peakBlock, peakPosition);
  for (sass::ValueId id : live.set_bits())
    if (liveness.getFile(id) == RegisterFile::General) {
      ++owners[report.getPlace(
          getPTXLine(findOrigin(liveness.getValue(id), flow)))];
      --left;
    }
  // The rest are for the results of the instruction at the peak.
  owners[report.getPlace(getPTXLine(
      sass::Inst(liveness.getPoint(peakPosition).inst).getLoc()))] += left;
  pressure.live = sortDown(owners);
  return pressure;
}
