//===- ApplyTuning.cpp - From a tuning file to kernels --------------------===//
//
// One file may serve a whole build, so an entry that has no kernel here is no
// fault, unless a kernel here is the same but for its parameters. A kernel that
// has such an entry's code may have been renamed, or may be its twin in another
// file. It gets a remark, which cannot fail a build.
//
//===----------------------------------------------------------------------===//

#include "ApplyTuning.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include "PtxOpt/Support/KernelName.h"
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
  SmallVector<ptx::FuncOp> kernels;
  // By each name that a kernel here answers to.
  llvm::StringMap<llvm::StringSet<>> fingerprintsByName;
  for (ptx::FuncOp function : module.getOps<ptx::FuncOp>()) {
    if (!function.getKernel() || function.isExternal())
      continue;
    kernels.push_back(function);
    std::string fingerprint = fingerprints.get(function.getName());
    for (const std::string &name : getKernelNames(function.getName()))
      fingerprintsByName[name].insert(fingerprint);
  }

  llvm::StringMap<SmallVector<const tuning::Entry *, 1>> entries;
  llvm::StringSet<> absentNames;
  llvm::StringMap<StringRef> absentByFingerprint;
  for (const auto &[name, entry] : file.kernels) {
    // Demangled, since the name of an anonymous namespace depends on the path.
    if (std::string demangled = llvm::demangle(name);
        fingerprintsByName.contains(demangled)) {
      entries[demangled].push_back(&entry);
    } else {
      absentNames.insert(getNameWithoutParameters(name));
      absentByFingerprint.try_emplace(entry.fingerprint, name);
    }
  }

  for (ptx::FuncOp kernel : kernels) {
    StringRef name = kernel.getSymName();
    std::string fingerprint = fingerprints.get(name);
    SmallVector<const tuning::Entry *> named;
    for (const std::string &each : getKernelNames(name))
      for (const tuning::Entry *entry : entries.lookup(each))
        // A short name may be meant for another overload or instantiation.
        if (entry->fingerprint == fingerprint || each == llvm::demangle(name) ||
            !fingerprintsByName[each].contains(entry->fingerprint))
          named.push_back(entry);
    const auto *entry = llvm::find_if(named, [&](const tuning::Entry *entry) {
      return entry->fingerprint == fingerprint;
    });
    if (entry != named.end())
      (*entry)->settings.forEach([&](const Setting &setting, int32_t value) {
        setSetting(kernel, setting, value);
      });
    else if (!named.empty() && named[0]->sharesName)
      continue;
    else if (!named.empty() ||
             absentNames.contains(getNameWithoutParameters(name)))
      emitWarning(kernel.getLoc())
          << "Entry " << name << " has changed since it was tuned, so its "
          << "settings are ignored; run ptxopt-tune again (its fingerprint is "
          << "now " << fingerprint << ")";
    else if (absentByFingerprint.contains(fingerprint))
      emitRemark(kernel.getLoc())
          << "Entry " << name << " has no settings, but has the code that was "
          << "tuned as " << absentByFingerprint.at(fingerprint)
          << "; give it that entry in the tuning file to use them";
  }
}
