//===- SourceMap.cpp - Carries MLIR's locations through LLVM --------------===//

#include "SourceMap.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"

using namespace ptxopt;

static constexpr StringLiteral numberFile = "<locations>";

static void mapLocations(Operation *root,
                         function_ref<Location(Location)> map) {
  root->walk([&](Operation *op) { op->setLoc(map(op->getLoc())); });
  root->walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(map(argument.getLoc()));
  });
}

SourceMap::SourceMap(Operation *module)
    : sources{module->getLoc()},
      handler(module->getContext(),
              [this, thread = llvm::get_threadid()](Diagnostic &diagnostic) {
                return thread == llvm::get_threadid() ? relocate(diagnostic)
                                                      : failure();
              }) {
  auto file = StringAttr::get(module->getContext(), numberFile);
  DenseMap<Location, unsigned> numbers;
  mapLocations(module, [&](Location location) {
    auto [entry, isNew] = numbers.try_emplace(location, sources.size());
    if (isNew)
      sources.push_back(location);
    return FileLineColLoc::get(file, entry->second, 0);
  });
}

static bool consumeNumber(StringRef &text, unsigned &value) {
  text = text.ltrim();
  return !text.consumeInteger(10, value);
}

void SourceMap::setPTX(StringRef ptx) {
  // Linked bitcode may bring files of its own.
  unsigned ourFile = 0;
  for (StringRef text : llvm::split(ptx, '\n')) {
    text = text.trim();
    lines.push_back({text, 0});
    if (text.consume_front(".file") && text.contains(numberFile))
      consumeNumber(text, ourFile);
  }
  // Code of no single origin belongs to its function, whose line comes first.
  unsigned current = 0, function = 0;
  for (Line &line : lines) {
    StringRef text = line.text;
    unsigned file, number;
    if (text.contains(".entry ") || text.contains(".func "))
      current = function = 0;
    if (text.consume_front(".loc") && consumeNumber(text, file) &&
        file == ourFile && consumeNumber(text, number) &&
        number < sources.size()) {
      function = function ? function : number;
      current = number ? number : function;
    }
    line.number = current;
  }
}

LocationAttr SourceMap::lookUp(Location location) const {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (place && place.getFilename() == numberFile &&
      place.getLine() < sources.size())
    return sources[place.getLine()];
  if (place && place.getFilename() == ptxFile)
    return sources[place.getLine() - 1 < lines.size()
                       ? lines[place.getLine() - 1].number
                       : 0];
  return {};
}

void SourceMap::restore(Operation *imported) const {
  mapLocations(imported, [&](Location location) -> Location {
    LocationAttr source = lookUp(location);
    return source ? Location(source) : sources.front();
  });
}

LogicalResult SourceMap::relocate(Diagnostic &diagnostic) const {
  LocationAttr source = lookUp(diagnostic.getLocation());
  // The second test lets pass what has been moved, whatever its file is named.
  if (!source || llvm::is_contained(sources, diagnostic.getLocation()))
    return failure();
  InFlightDiagnostic moved = source.getContext()->getDiagEngine().emit(
      source, diagnostic.getSeverity());
  moved << diagnostic.str();
  auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
  if (place && place.getFilename() == ptxFile &&
      place.getLine() - 1 < lines.size())
    moved.attachNote() << "in the PTX: " << lines[place.getLine() - 1].text;
  return success();
}
