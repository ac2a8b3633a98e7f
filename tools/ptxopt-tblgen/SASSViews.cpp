//===- SASSViews.cpp - A class for each sass instruction ------------------===//

#include "SASSRecords.h"
#include "Views.h"

#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;
using namespace ptxopt::sass::records;

static void emitViews(const RecordKeeper &keeper, raw_ostream &os) {
  for (const Row &row : getRows(keeper)) {
    StringRef opcode = row.record->getName();
    std::string name = convertToCamelFromSnakeCase(opcode.lower(), true) + "Op";
    std::string members, parameters, filling;
    for (auto [index, dest] : enumerate(row.dests)) {
      StringRef slot = dest->getValueAsString("name");
      bool namesSource = any_of(row.sources, [&](const Record *source) {
        return source->getValueAsString("name") == slot;
      });
      members += formatv(
          "  ResultRange get{0}{1}() {{ return getDest({2}); }\n",
          ptxopt::getAccessorName(slot), namesSource ? "Result" : "", index);
    }
    for (auto [index, source] : enumerate(row.sources)) {
      StringRef slot = source->getValueAsString("name");
      members += formatv(
          "  Source get{0}() {{ return getSource({1}); }\n"
          "  void set{0}(const Source &source) {{ setSource({1}, source); }\n",
          ptxopt::getAccessorName(slot), index);
      parameters += formatv(", const Source &{0}_ = {{}", slot);
      filling += formatv("    if ({0}_)\n      spec.sources[{1}] = {0}_;\n",
                         slot, index);
    }
    if (!is_contained(row.record->getValueAsListOfStrings("flags"),
                      "Terminator"))
      members += formatv(
          "  static {0} create(OpBuilder &builder, Location location, "
          "ArrayRef<Mod> modifiers{1}) {{\n"
          "    InstSpec spec(Opcode::{2}, modifiers);\n{3}"
          "    return {0}(Inst::create(builder, location, spec));\n  }\n",
          name, parameters, opcode, filling);
    ptxopt::emitView(os, name, "sass", row.record->getValueAsString("mnemonic"),
                     opcode, members);
  }
}

static const TableGen::Emitter::Opt views("gen-sass-views", emitViews,
                                          "A class for each instruction");
