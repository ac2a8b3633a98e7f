//===- Symbols.cpp - What the names in a PTX file mean --------------------===//

#include "Symbols.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

uint64_t Declaration::getSize() const {
  uint64_t size = getElementSize();
  for (uint64_t dimension : dimensions)
    size = llvm::SaturatingMultiply(size, dimension);
  return size;
}

void Scopes::pop() {
  for (size_t mark = marks.pop_back_val(); symbols.size() > mark;
       symbols.pop_back()) {
    Symbol &symbol = symbols.back();
    auto &table = getTable(symbol.kind);
    if (symbol.shadowed)
      table[symbol.declaration.name.text] = symbol.shadowed;
    else
      table.erase(symbol.declaration.name.text);
  }
}

Symbol *Scopes::declare(Symbol::Kind kind, const Declaration &declaration) {
  unsigned member;
  StringRef name = declaration.name.text;
  Symbol *visible =
      kind == Symbol::RegisterRange ? ranges.lookup(name) : find(name, member);
  if (visible && visible->depth == getDepth())
    return nullptr;
  Symbol &symbol = symbols.emplace_back(Symbol{kind, declaration});
  symbol.depth = getDepth();
  symbol.ordinal = symbols.size() - 1;
  symbol.shadowed = std::exchange(getTable(kind)[name], &symbol);
  return &symbol;
}

Symbol *Scopes::findOutside(StringRef name) const {
  Symbol *symbol = outer ? outer->find(name) : nullptr;
  return symbol && symbol->ordinal < numVisible ? symbol : nullptr;
}

Symbol *Scopes::find(StringRef name) const {
  Symbol *own = names.lookup(name);
  return own ? own : findOutside(name);
}

Symbol *Scopes::find(StringRef name, unsigned &member) const {
  Symbol *innermost = names.lookup(name);
  // The name of a range may itself end in digits, so try each split.
  size_t split = name.size();
  while (split > 1 && name.size() - split < 10 &&
         llvm::isDigit(name[split - 1]))
    --split;
  for (; split < name.size(); ++split) {
    if (name[split] == '0' && split + 1 < name.size())
      continue;
    for (Symbol *range = ranges.lookup(name.take_front(split));
         range && (!innermost || range->depth > innermost->depth);
         range = range->shadowed) {
      unsigned number;
      if (name.drop_front(split).getAsInteger(10, number) ||
          number >= *range->declaration.count || number >> 31)
        continue;
      member = number;
      innermost = range;
    }
    if (innermost && innermost->depth == getDepth())
      break;
  }
  return innermost ? innermost : findOutside(name);
}
