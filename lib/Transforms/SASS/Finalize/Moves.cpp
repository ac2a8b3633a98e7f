//===- Moves.cpp - Building moves between physical registers --------------===//

#include "Moves.h"

#include "PtxOpt/Dialect/SASS/Builder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

Inst MoveBuilder::emit(InstSpec spec, TypeRange results) {
  spec.resultTypes.assign(results.begin(), results.end());
  return Inst::create(*this, location, spec);
}

Value MoveBuilder::name(Type place) {
  InstSpec spec(Opcode::UNDEF);
  spec.addDest(0, cast<RegisterType>(place).getFile());
  return emit(spec, place)->getResult(0);
}

static InstSpec getPredicateLogic(RegisterFile file, const Source &b,
                                  const Source &c, uint8_t table,
                                  uint8_t secondTable = 0) {
  Source always = Operand::truth(true, file);
  return {file == RegisterFile::Predicate ? Opcode::PLOP3 : Opcode::UPLOP3,
          {},
          {always, b ? b : always, c ? c : always, Operand::immediate(table),
           Operand::immediate(secondTable)}};
}

InstSpec MoveBuilder::getMove(const Source &source, RegisterFile file) {
  using enum RegisterFile;
  RegisterFile from = source.operand.file;
  std::optional<uint32_t> bits = getImmediate(source);
  if (std::optional<bool> truth = getTruth(source))
    bits = *truth;

  // In a general register, a predicate is zero or not.
  if (file == General && from == Predicate)
    return {Opcode::SEL, {}, {imm(0), imm(1), ~source}};
  if (file == Predicate && from == General && !bits)
    return {Opcode::ISETP, {Mod::NE}, {source, imm(0)}};
  if (file == General)
    return {Opcode::MOV, {}, {source}};
  if (file == Uniform && bits)
    return {Opcode::UMOV, {}, {Operand::immediate(*bits)}};
  if (file == Uniform)
    return {from == General ? Opcode::R2UR : Opcode::UMOV, {}, {source}};
  if (bits)
    return getPredicateLogic(file, {}, {}, *bits ? 0xff : 0);
  if (file == Predicate || from == UniformPredicate)
    return getPredicateLogic(file, {}, source, lutC);
  InstSpec vote(Opcode::VOTEU, {Mod::ANY}, {source});
  vote.dropDest(0).addDest(1);
  return vote;
}

void MoveBuilder::swap(Value &a, Value &b) {
  RegisterFile file = getFile(a);
  Type first = a.getType(), second = b.getType();
  if (isPredicateFile(file)) {
    Inst both = emit(getPredicateLogic(file, a, b, lutB, lutC).addDest(1),
                     {second, first});
    a = both->getResult(0);
    b = both->getResult(1);
    return;
  }
  auto exclusiveOr = [&](Value x, Value y, Type place) {
    Opcode opcode =
        file == RegisterFile::General ? Opcode::LOP3 : Opcode::ULOP3;
    InstSpec spec(opcode, {},
                  {x, y, Operand::zero(file), Operand::immediate(lutA ^ lutB)});
    return emit(spec, place)->getResult(0);
  };
  Value difference = exclusiveOr(a, b, first);
  a = exclusiveOr(difference, b, second);
  b = exclusiveOr(difference, a, first);
}

SmallVector<Value> MoveBuilder::moveAll(ValueRange values, TypeRange places) {
  struct Register {
    unsigned numReaders = 0;
    /// The move that has yet to write it.
    std::optional<unsigned> writer;
  };
  llvm::SmallDenseMap<Type, Register, 16> registers;
  SmallVector<Value> results(values);
  for (auto [move, value, place] : llvm::enumerate(values, places)) {
    if (value.getType() == place)
      continue;
    ++registers[value.getType()].numReaders;
    registers[place].writer = move;
  }

  // Each chain of moves is made from its end, where nothing is lost.
  for (Type place : places) {
    while (registers[place].writer && !registers[place].numReaders) {
      unsigned move = *std::exchange(registers[place].writer, std::nullopt);
      Value value = values[move];
      results[move] = emit(getMove(value, getFile(value)), place)->getResult(0);
      place = value.getType();
      --registers[place].numReaders;
    }
  }

  // What is left are cycles. Each swap brings one value home, and sends the
  // value from the cycle's first register a step further.
  for (Type start : places) {
    if (!registers[start].writer)
      continue;
    unsigned last = *registers[start].writer;
    while (values[last].getType() != start)
      last = *registers[values[last].getType()].writer;
    while (results[last].getType() != places[last]) {
      Register &current = registers[results[last].getType()];
      swap(results[*std::exchange(current.writer, std::nullopt)],
           results[last]);
    }
    registers[places[last]].writer.reset();
  }
  return results;
}
