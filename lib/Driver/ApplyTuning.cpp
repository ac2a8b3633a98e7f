//===- ApplyTuning.cpp - From a tuning file to kernels --------------------===//
//
// One file may serve a whole build, so an entry that has no kernel here is no
// fault, unless a kernel here is the same but for its parameters.
//
//===----------------------------------------------------------------------===//

#include "ApplyTuning.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Support/SettingAttr.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"

using namespace ptxopt;

static std::string getNameWithoutParameters(StringRef mangled) {
  return llvm::StringRef(llvm::demangle(mangled)).rsplit('(').first.str();
}

void ptxopt::applyTuning(const tuning::TuningFile &file,
                         const ptx::Fingerprints &fingerprints,
                         ModuleOp module) {
  // Demangled, since the name of an anonymous namespace depends on the path.
  llvm::StringMap<SmallVector<const tuning::Entry *, 1>> entries;
  for (const auto &[name, entry] : file.kernels)
    entries[llvm::demangle(name)].push_back(&entry);

  llvm::StringSet<> present, renamed;
  SmallVector<ptx::FuncOp> kernels;
  for (ptx::FuncOp function : module.getOps<ptx::FuncOp>())
    if (function.getKernel() && !function.isExternal())
      present.insert(llvm::demangle(kernels.emplace_back(function).getName()));
  for (StringRef name : entries.keys())
    if (!present.contains(name))
      renamed.insert(getNameWithoutParameters(name));

  for (ptx::FuncOp kernel : kernels) {
    StringRef name = kernel.getSymName();
    auto named = entries.lookup(llvm::demangle(name));
    if (named.empty() && !renamed.contains(getNameWithoutParameters(name)))
      continue;
    std::string fingerprint = fingerprints.get(name);
    const auto *entry = llvm::find_if(named, [&](const tuning::Entry *entry) {
      return entry->fingerprint == fingerprint;
    });
    if (entry == named.end())
      emitWarning(kernel.getLoc())
          << "Entry " << name << " has changed since it was tuned, so its "
          << "settings are ignored; run ptxopt-tune again (its fingerprint is "
          << "now " << fingerprint << ")";
    else
      (*entry)->settings.forEach([&](const Setting &setting, int32_t value) {
        setSetting(kernel, setting, value);
      });
  }
}
