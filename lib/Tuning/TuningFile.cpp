//===- TuningFile.cpp - Settings for kernels, kept in a file --------------===//

#include "PtxOpt/Tuning/TuningFile.h"

#include "PtxOpt/Support/Files.h"
#include "PtxOpt/Support/JSON.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace ptxopt;
using namespace ptxopt::tuning;
using llvm::StringRef;

/// Version 2 adds lists of entries, and `keep_nvidia`.
static constexpr int64_t newestVersion = 2;

size_t Settings::getIndex(const Setting &setting) {
  return llvm::find(setting::all, &setting) - setting::all;
}

Settings Settings::with(const Setting &setting,
                        std::optional<int32_t> value) const {
  Settings changed = *this;
  changed.values[getIndex(setting)] = value;
  return changed;
}

void Settings::forEach(
    llvm::function_ref<void(const Setting &, int32_t)> visit) const {
  for (auto [setting, value] : llvm::zip(setting::all, values))
    if (value)
      visit(*setting, *value);
}

namespace {
class Reader {
public:
  llvm::Expected<TuningFile> read(StringRef text);

private:
  bool readFile(const json::Value &source, TuningFile &file, json::Path path);
  bool readEntry(const json::Value &source, Entry &entry, json::Path path);
  bool readSetting(StringRef name, const json::Value &source,
                   Settings &settings, json::Path path);

  /// What would have been right. A path can only report a literal.
  std::string advice;
};
} // namespace

bool Reader::readSetting(StringRef name, const json::Value &source,
                         Settings &settings, json::Path path) {
  const Setting *setting = setting::find(name);
  if (!setting) {
    for (const Setting *known : setting::all)
      advice +=
          (advice.empty() ? "; there are " : ", ") + known->getName().str();
    return reject(path, "unknown setting");
  }
  std::optional<int64_t> value = source.getAsInteger();
  if (setting->isSwitch() && !(value = source.getAsBoolean()))
    return reject(path, "expected true or false");
  if (!value || !setting->allows(*value)) {
    advice = llvm::formatv("; it takes an integer from {0} to {1}",
                           setting->least, setting->most);
    return reject(path, "bad value");
  }
  settings = settings.with(*setting, *value);
  return true;
}

bool Reader::readEntry(const json::Value &source, Entry &entry,
                       json::Path path) {
  json::ObjectMapper mapper(source, path);
  if (!hasOnlyFields(source, {"fingerprint", "settings", "note", "keep_nvidia"},
                     path) ||
      !mapper.mapOptional("keep_nvidia", entry.keepsNVIDIAs) ||
      !mapper.map("fingerprint", entry.fingerprint) ||
      !mapper.mapOptional("note", entry.note))
    return false;
  json::Path settingsPath = path.field("settings");
  const json::Object *settings = source.getAsObject()->getObject("settings");
  if (!settings)
    return reject(settingsPath, "expected object");
  return llvm::all_of(*settings, [&](const auto &field) {
    return readSetting(field.first, field.second, entry.settings,
                       settingsPath.field(field.first));
  });
}

bool Reader::readFile(const json::Value &source, TuningFile &file,
                      json::Path path) {
  // A later version may have other fields, so this comes first.
  const json::Object *object = source.getAsObject();
  int64_t version = object ? object->getInteger("version").value_or(0) : 1;
  if (version < 1 || version > newestVersion) {
    advice =
        llvm::formatv("; this PtxOpt reads versions 1 to {0}", newestVersion);
    return reject(path.field("version"), "missing or unknown version");
  }
  if (!hasOnlyFields(source, {"version", "kernels"}, path))
    return false;
  json::Path kernelsPath = path.field("kernels");
  const json::Object *kernels = object->getObject("kernels");
  if (!kernels)
    return reject(kernelsPath, "expected object");
  return llvm::all_of(*kernels, [&](const auto &field) {
    json::Path namePath = kernelsPath.field(field.first);
    auto add = [&](bool sharesName) -> Entry & {
      return file.kernels
          .insert({field.first.str(), {.sharesName = sharesName}})
          ->second;
    };
    const json::Array *list = field.second.getAsArray();
    if (!list)
      return readEntry(field.second, add(false), namePath);
    return llvm::all_of(llvm::enumerate(*list), [&](const auto &each) {
      return readEntry(each.value(), add(true), namePath.index(each.index()));
    });
  });
}

llvm::Expected<TuningFile> Reader::read(StringRef text) {
  llvm::Expected<json::Value> document = parseJSON(text);
  if (!document)
    return document.takeError();
  TuningFile file;
  json::Path::Root root;
  if (!readFile(*document, file, root))
    return llvm::createStringError(toString(root.getError()) + advice);
  return file;
}

llvm::Expected<TuningFile> TuningFile::read(StringRef path) {
  auto text = llvm::MemoryBuffer::getFile(path);
  if (!text)
    return llvm::createFileError(path, text.getError());
  llvm::Expected<TuningFile> file = Reader().read((*text)->getBuffer());
  if (!file)
    return llvm::createFileError(path, file.takeError());
  return file;
}

static void writeEntry(const Entry &entry, json::OStream &out) {
  out.attribute("fingerprint", entry.fingerprint);
  out.attributeObject("settings", [&] {
    entry.settings.forEach([&](const Setting &setting, int32_t value) {
      out.attribute(setting.getName(), setting.isSwitch()
                                           ? json::Value(value != 0)
                                           : json::Value(value));
    });
  });
  if (entry.keepsNVIDIAs)
    out.attribute("keep_nvidia", true);
  if (!entry.note.empty())
    out.attribute("note", entry.note);
}

llvm::Error TuningFile::write(StringRef path) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  json::OStream out(os, /*IndentSize=*/2);
  auto isList = [&](const auto &named) {
    return named.second.sharesName || kernels.count(named.first) > 1;
  };
  out.object([&] {
    // An older PtxOpt can read a file that needs nothing new.
    bool needsNewest = llvm::any_of(kernels, [&](const auto &named) {
      return named.second.keepsNVIDIAs || isList(named);
    });
    out.attribute("version", needsNewest ? newestVersion : 1);
    out.attributeObject("kernels", [&] {
      for (auto first = kernels.begin(); first != kernels.end();
           first = kernels.upper_bound(first->first)) {
        if (!isList(*first)) {
          out.attributeObject(first->first,
                              [&] { writeEntry(first->second, out); });
          continue;
        }
        out.attributeArray(first->first, [&] {
          for (const auto &[name, entry] :
               llvm::make_range(kernels.equal_range(first->first)))
            out.object([&] { writeEntry(entry, out); });
        });
      }
    });
  });
  if (llvm::Error error = writeFile(path, text + '\n'))
    return llvm::createFileError(path, std::move(error));
  return llvm::Error::success();
}
