//===- Bodies.cpp - Importing a file's bodies in parallel -----------------===//

#include "Bodies.h"
#include "FunctionImporter.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Threading.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

/// A result has to be in memory from the start if its address is taken. Where
/// that comes to light too late, the body is read a second time.
static LogicalResult importBody(FileFacts &file, const Scopes &topLevel,
                                Body &body) {
  Lexer start = body.lexer;
  FunctionImporter first(file, topLevel, body);
  if (first.run(/*keepsResultsInMemory=*/false))
    return failure();
  if (!first.hasMovedResultLate)
    return success();

  body.function.getBody().dropAllReferences();
  body.function.getBody().getBlocks().clear();
  body.variables->clear();
  body.numHoisted = 0;
  body.lexer = start;
  return FunctionImporter(file, topLevel, body)
      .run(/*keepsResultsInMemory=*/true);
}

/// Makes the numbers of the hoisted variables start at `first`, and not at 0.
static void renumber(Body &body, unsigned first) {
  auto rename = [&](StringAttr symbol) {
    auto [name, digits] = symbol.getValue().split('.');
    unsigned number;
    return digits.getAsInteger(10, number)
               ? symbol
               : StringAttr::get(symbol.getContext(),
                                 name + "." + Twine(first + number));
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr use) {
    return std::pair(FlatSymbolRefAttr::get(rename(use.getAttr())),
                     WalkResult::skip());
  });
  for (GlobalOp variable : body.variables->getOps<GlobalOp>()) {
    variable.setSymNameAttr(rename(variable.getSymNameAttr()));
    if (ArrayAttr relocations = variable.getRelocationsAttr())
      variable.setRelocationsAttr(
          cast<ArrayAttr>(replacer.replace(relocations)));
  }
  for (Inst inst : body.function.getBody().getOps<Inst>())
    if (FlatSymbolRefAttr &use = inst.getProperties().symbol)
      use = cast<FlatSymbolRefAttr>(replacer.replace(use));
}

void ptx::importBodies(FileFacts &file, const Scopes &topLevel,
                       MutableArrayRef<Body> bodies) {
  if (bodies.empty())
    return;
  MLIRContext *context = bodies[0].function.getContext();
  // Bodies start in order, so all those before a failed one are finished.
  (void)failableParallelForEach(context, bodies, [&](Body &body) {
    return importBody(file, topLevel, body);
  });

  SmallVector<std::pair<Body *, unsigned>> shifts;
  unsigned count = 0;
  for (Body &body : bodies) {
    if (count && body.numHoisted)
      shifts.push_back({&body, count});
    count += body.numHoisted;
  }
  parallelForEach(context, shifts,
                  [](auto shift) { renumber(*shift.first, shift.second); });
}
