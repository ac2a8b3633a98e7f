//===- SelectionTable.cpp - Which function selects each op ----------------===//

#include "Selector.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// For ops whose selection depends on their types.
template <SelectFunction *...functions>
static bool firstOf(Selector &s, ptx::Inst inst) {
  return (functions(s, inst) || ...);
}

namespace {
struct Table {
  constexpr void add(SelectFunction *function,
                     std::initializer_list<ptx::Opcode> opcodes) {
    for (ptx::Opcode opcode : opcodes)
      functions[unsigned(opcode)] = function;
  }

  std::array<SelectFunction *, unsigned(ptx::Opcode::Setmaxnreg) + 1>
      functions = {};
};
} // namespace

static constexpr Table common = [] {
  using enum ptx::Opcode;
  Table table;
  table.add(selectValue, {Const, Undef, Unpack, Selp, Slct, CvtPack});
  table.add(firstOf<selectFloatConversion, selectValue>, {Pack, Cvt});
  table.add(selectSpecialRegister, {Sreg, Sample});
  table.add(selectInteger, {Mad, Mul24, Mad24, Sad, Dp4a, Dp2a, AddCc, SubCc,
                            Addc, Subc, MadCc, Madc});
  table.add(firstOf<selectInteger, selectFloat, selectHalf>,
            {Add, Sub, Mul, Fma, Abs, Neg, Min, Max, Set, Setp});
  table.add(selectFloat, {Copysign, Testp});
  table.add(selectApproximate, {Sin, Cos, Lg2, Ex2, Tanh});
  table.add(firstOf<selectApproximate, selectDivision, selectIntegerDivision>,
            {Div, Rcp, Rem});
  table.add(firstOf<selectApproximate, selectSquareRoot>, {Sqrt, Rsqrt});
  table.add(selectBits,
            {And,  Or,    Xor, Not,   Cnot, Lop3, Shl, Shr, Shf,   Prmt,
             Popc, Clmad, Clz, Bfind, Fns,  Brev, Bfe, Bfi, Szext, Bmsk});
  table.add(selectVideo,
            {Vadd,      Vadd2, Vadd4, Vsub,  Vsub2, Vsub4, Vabsdiff, Vabsdiff2,
             Vabsdiff4, Vmin,  Vmin2, Vmin4, Vmax,  Vmax2, Vmax4,    Vavrg2,
             Vavrg4,    Vset,  Vset2, Vset4, Vshl,  Vshr,  Vmad});

  table.add(selectAddress,
            {ptx::Opcode::Address, Param, Local, Cvta, CvtaTo, Isspacep, Mapa,
             Getctarank, Alloca, Stacksave, Stackrestore});
  table.add(selectMemory, {Ld, Ldu, St, MultimemSt, Prefetch, Prefetchu,
                           Applypriority, Discard, CreatepolicyFractional,
                           CreatepolicyRange, CreatepolicyCvt});
  table.add(selectAtomic, {Atom, Red, MultimemLdReduce, MultimemRed});
  table.add(selectAsyncCopy,
            {CpAsync, CpAsyncCommitGroup, CpAsyncWaitGroup, CpAsyncWaitAll,
             CpAsyncBulk, CpReduceAsyncBulk, CpAsyncBulkPrefetch,
             CpAsyncBulkTensor, CpReduceAsyncBulkTensor,
             CpAsyncBulkPrefetchTensor, CpAsyncBulkCommitGroup,
             CpAsyncBulkWaitGroup, StAsync, RedAsync});
  table.add(selectTensorMap, {TensormapReplace, TensormapCpFenceproxy});
  table.add(selectTexture, {Tex, Tld4, Txq, Suld, Sust, Sured, Suq, Istypep});

  table.add(selectMbarrier,
            {MbarrierInit, MbarrierCheckLayout, MbarrierInval, MbarrierExpectTx,
             MbarrierCompleteTx, MbarrierArrive, MbarrierArriveDrop,
             MbarrierTestWait, MbarrierTryWait, MbarrierPendingCount,
             CpAsyncMbarrierArrive});
  table.add(selectBarrier,
            {BarrierSync, BarrierArrive, BarrierRed, BarrierClusterArrive,
             BarrierClusterWait, Fence, FenceProxy, Griddepcontrol});
  table.add(selectWarp,
            {Shfl, Vote, Match, Redux, Elect, Activemask, BarWarpSync});
  table.add(selectMatrix, {Mma, MmaSp, Ldmatrix, Stmatrix, Movmatrix});
  table.add(selectWmma, {WmmaLoad, WmmaStore, WmmaMma});
  table.add(selectWarpgroup, {WgmmaMmaAsync, WgmmaMmaAsyncSp, WgmmaFence,
                              WgmmaCommitGroup, WgmmaWaitGroup, Setmaxnreg});
  table.add(selectControl, {Bra, Brx, Ret, Exit, Call, Cold, Nounroll, Trap,
                            Brkpt, Nanosleep, Pmevent});
  return table;
}();
static_assert(std::ranges::count(common.functions, nullptr) == 0,
              "every op needs a function");

static constexpr Table forAmpere = [] {
  using enum ptx::Opcode;
  Table table = common;
  table.add(selectMbarrierInMemory,
            {MbarrierInit, MbarrierInval, MbarrierArrive, MbarrierArriveDrop,
             MbarrierTestWait, MbarrierPendingCount, CpAsyncMbarrierArrive});
  return table;
}();

SelectFunction *sass::getSelectFunction(ptx::Opcode opcode,
                                        Generation generation) {
  static constexpr const Table *tables[numGenerations] = {&common, &forAmpere};
  return tables[unsigned(generation)]->functions.at(unsigned(opcode));
}
