//===- Loads.cpp - Replace modules as the driver loads them ---------------===//
//
// A module is replaced as a whole, so its variables and function pointers need
// no care. If the driver refuses ours, it gets the program's own.
//
//===----------------------------------------------------------------------===//

#include "../Common/FatBinary.h"
#include "Hook.h"

#include "PtxOpt/Target/Cubin/Cubin.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace ptxopt;
using namespace ptxopt::exec;

Table<Origin> exec::origins;

namespace {
struct JITOptions {
  unsigned count = 0;
  int *names = nullptr;
  void **values = nullptr;
};

struct Choice {
  std::string key;
  /// None leaves the program's own image.
  std::optional<std::string> cubin;
};
} // namespace

/// A library is loaded for all devices at once.
static bool areAllDevicesOurs() {
  constexpr int majorAttribute = 75, minorAttribute = 76;
  int count = 0, major = 0, minor = 0;
  getDriver().call("cuDeviceGetCount", &count);
  for (int device = 0; device < count; ++device)
    if (getDriver().call("cuDeviceGetAttribute", &major, majorAttribute,
                         device) ||
        getDriver().call("cuDeviceGetAttribute", &minor, minorAttribute,
                         device) ||
        major != 9 || minor != 0)
      return false;
  return count;
}

static Error translate(JITOptions given, std::vector<std::string> &options) {
  enum {
    MaxRegisters = 0,
    ThreadsPerBlock = 1,
    OptimizationLevel = 7,
    DebugInfo = 11,
    LineInfo = 13,
    CacheMode = 14
  };
  for (unsigned index = 0; index < given.count; ++index) {
    int name = given.names[index];
    auto value = uint32_t(reinterpret_cast<uintptr_t>(given.values[index]));
    if (name == MaxRegisters)
      options.push_back("-maxrregcount=" + std::to_string(value));
    else if (name == OptimizationLevel)
      options.push_back("-O" + std::to_string(std::min(value, 3u)));
    else if ((name == DebugInfo || name == LineInfo) && value)
      options.emplace_back(name == DebugInfo ? "-g" : "-lineinfo");
    else if (name == ThreadsPerBlock || name > CacheMode ||
             (name == CacheMode && value))
      return llvm::createStringError("it is loaded with the driver's option " +
                                     Twine(name));
  }
  return Error::success();
}

/// What the driver would have made of PTX, for its register counts.
static std::string askDriver(const std::string &ptx, JITOptions options) {
  constexpr int ptxInput = 1;
  Library driver = getDriver();
  // The driver writes to the values.
  std::vector<void *> values(options.values, options.values + options.count);
  Handle link = nullptr;
  char *cubin = nullptr;
  size_t size = 0;
  if (driver.call("cuLinkCreate_v2", options.count, options.names,
                  values.data(), &link))
    return {};
  bool isMade = !driver.call("cuLinkAddData_v2", link, ptxInput, ptx.c_str(),
                             ptx.size() + 1, "", 0u, nullptr, nullptr) &&
                !driver.call("cuLinkComplete", link, &cubin, &size);
  std::string result = isMade ? std::string(cubin, size) : "";
  driver.call("cuLinkDestroy", link);
  return result;
}

/// A client's cache may hold either assembler's cubin of a module that we know.
static Choice chooseForCubin(StringRef cubin) {
  constexpr llvm::StringLiteral origin = "cubin";
  Cache cache(getSession());
  std::optional<std::string> key = cache.findAlias(cubin);
  std::optional<Source> source = key ? cache.findSource(*key) : std::nullopt;
  if (!source) {
    if (!cubin.contains("ptxopt"))
      leave(getSession(), origin, "it holds no PTX for sm_90");
    return {};
  }
  std::optional<std::string> ours = replace(getSession(), origin, *source);
  if (!ours && !source->reference.empty())
    ours = source->reference;
  return {*key, ours};
}

static Expected<Source> readSource(StringRef image, bool isFat,
                                   JITOptions options) {
  Source source = {};
  if (isFat) {
    if (Error error = readFatBinary(image).moveInto(source))
      return error;
  } else if (std::string arch = chooseArchitecture(image); !arch.empty()) {
    source = {image.str(), {arch}};
  } else {
    return llvm::createStringError("it holds no PTX for sm_90");
  }
  if (source.reference.empty())
    if (Error error = translate(options, source.options))
      return error;
  return source;
}

/// `limit` is the size of `image`, if that is known.
static Choice choose(const void *image, size_t limit, JITOptions options) {
  const char *bytes = static_cast<const char *>(image);
  if (!areAllDevicesOurs()) {
    leave(getSession(), "driver", "a GPU of this machine is not sm_90");
    return {};
  }
  if (StringRef(bytes, strnlen(bytes, 4)) == "\177ELF") {
    // A file may be cut short.
    if (limit != SIZE_MAX &&
        llvm::errorToBool(
            cubin::read({static_cast<const uint8_t *>(image), limit})
                .takeError()))
      return {};
    return chooseForCubin({bytes, cubin::getImageSize(image).value_or(0)});
  }
  std::optional<StringRef> fat = findFatBinary(image);
  StringRef origin = fat ? "fat binary" : "PTX";
  Expected<Source> source =
      readSource(fat ? fat->take_front(limit) : StringRef(bytes),
                 fat.has_value(), options);
  if (!source) {
    leave(getSession(), origin, toString(source.takeError()));
    return {};
  }
  return {source->getKey(), replace(getSession(), origin, *source, [&] {
            return source->reference.empty() ? askDriver(source->ptx, options)
                                             : source->reference;
          })};
}

static Status load(Handle *handle, bool isLibrary, const void *image,
                   size_t limit, JITOptions options,
                   llvm::function_ref<Status(const void *)> loadImage,
                   llvm::function_ref<Status()> loadOwn) {
  if (!handle || !image)
    return loadOwn();
  Choice choice = choose(image, limit, options);
  Status status = -1;
  if (choice.cubin) {
    // A library may read its image whenever a kernel is first used.
    auto *kept =
        isLibrary ? new std::string(std::move(*choice.cubin)) : &*choice.cubin;
    if ((status = loadImage(kept->data())))
      getSession().log(
          "module",
          json::Object{{"key", choice.key},
                       {"origin", "driver"},
                       {"refusal", "the driver refused our cubin with error " +
                                       std::to_string(status)}});
  }
  if (status)
    status = loadOwn();
  if (!status && getSession().measures)
    origins.set(*handle, {choice.key, *handle, isLibrary});
  return status;
}

static Status loadData(Status (*real)(Handle *, const void *), Handle *module,
                       const void *image) {
  return load(
      module, false, image, SIZE_MAX, {},
      [&](const void *other) { return real(module, other); },
      [&] { return real(module, image); });
}

static Status loadDataEx(Status (*real)(Handle *, const void *, unsigned, int *,
                                        void **),
                         Handle *module, const void *image, unsigned count,
                         int *names, void **values) {
  auto loadImage = [&](const void *any) {
    return real(module, any, count, names, values);
  };
  return load(module, false, image, SIZE_MAX, {count, names, values}, loadImage,
              [&] { return loadImage(image); });
}

static Status loadFatBinary(Status (*real)(Handle *, const void *),
                            Handle *module, const void *image) {
  return load(
      module, false, image, SIZE_MAX, {},
      [&](const void *other) {
        return getDriver().call("cuModuleLoadData", module, other);
      },
      [&] { return real(module, image); });
}

static Status loadFile(Status (*real)(Handle *, const char *), Handle *module,
                       const char *path) {
  auto file = llvm::MemoryBuffer::getFile(path ? path : "");
  return load(
      module, false, file ? (*file)->getBufferStart() : nullptr,
      file ? (*file)->getBufferSize() : 0, {},
      [&](const void *other) {
        return getDriver().call("cuModuleLoadData", module, other);
      },
      [&] { return real(module, path); });
}

template <typename Input>
using LoadLibrary = Status (*)(Handle *, Input, int *, void **, unsigned, int *,
                               void **, unsigned);

static Status loadLibrary(LoadLibrary<const void *> real, Handle *library,
                          const void *image, int *names, void **values,
                          unsigned count, int *ownNames, void **ownValues,
                          unsigned ownCount) {
  auto loadImage = [&](const void *any) {
    return real(library, any, names, values, count, ownNames, ownValues,
                ownCount);
  };
  return load(library, true, image, SIZE_MAX, {count, names, values}, loadImage,
              [&] { return loadImage(image); });
}

static Status loadLibraryFile(LoadLibrary<const char *> real, Handle *library,
                              const char *path, int *names, void **values,
                              unsigned count, int *ownNames, void **ownValues,
                              unsigned ownCount) {
  auto file = llvm::MemoryBuffer::getFile(path ? path : "");
  return load(
      library, true, file ? (*file)->getBufferStart() : nullptr,
      file ? (*file)->getBufferSize() : 0, {count, names, values},
      [&](const void *other) {
        return getDriver().call("cuLibraryLoadData", library, other, names,
                                values, count, ownNames, ownValues, ownCount);
      },
      [&] {
        return real(library, path, names, values, count, ownNames, ownValues,
                    ownCount);
      });
}

ArrayRef<Interception> exec::getLoadInterceptions() {
  static constexpr Interception list[] = {
      {"cuModuleLoad", Thunks<loadFile>::get},
      {"cuModuleLoadData", Thunks<loadData>::get},
      {"cuModuleLoadDataEx", Thunks<loadDataEx>::get},
      {"cuModuleLoadFatBinary", Thunks<loadFatBinary>::get},
      {"cuLibraryLoadData", Thunks<loadLibrary>::get},
      {"cuLibraryLoadFromFile", Thunks<loadLibraryFile>::get}};
  return list;
}
