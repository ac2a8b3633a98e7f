//===- nvJitLink.cpp - Replace the cubins that nvJitLink gives ------------===//
//
// The program's link runs as ever, and its inputs are noted. One file of PTX is
// then compiled whole, and so is the PTX that a second link makes of LTO IR.
// Among other inputs, PTX becomes our object, for a second link to take.
//
//===----------------------------------------------------------------------===//

#include "Hook.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>

using namespace ptxopt;
using namespace ptxopt::exec;

namespace {
struct Input {
  enum Kind : int { Cubin = 1, PTX = 2, Any = 10 };
  bool isPTX() const {
    return kind == PTX ||
           (kind == Any && StringRef(bytes.c_str()).contains(".version"));
  }
  int kind;
  std::string bytes;
};

struct Link {
  std::vector<std::string> options;
  std::vector<Input> inputs;
};
} // namespace

static constexpr llvm::StringLiteral origin = "nvJitLink";
static Table<Link> links;
static Table<std::string> cubins;

static std::string fetch(Library linker, Handle link, bool wantsPTX) {
  size_t size = 0;
  linker.call(wantsPTX ? "nvJitLinkGetLinkedPtxSize"
                       : "nvJitLinkGetLinkedCubinSize",
              link, &size);
  std::string bytes(size, 0);
  return size && !linker.call(wantsPTX ? "nvJitLinkGetLinkedPtx"
                                       : "nvJitLinkGetLinkedCubin",
                              link, bytes.data())
             ? bytes
             : "";
}

/// Empty if it fails.
static std::string linkAgain(Library linker, const Link &link, bool wantsPTX) {
  std::vector<const char *> options;
  for (const std::string &option : link.options)
    options.push_back(option.c_str());
  if (wantsPTX)
    options.push_back("-ptx");
  Handle handle = nullptr;
  if (linker.call("nvJitLinkCreate", &handle, uint32_t(options.size()),
                  options.data()))
    return {};
  llvm::scope_exit destroy([&] { linker.call("nvJitLinkDestroy", &handle); });
  for (const Input &input : link.inputs)
    if (linker.call("nvJitLinkAddData", handle, input.kind, input.bytes.data(),
                    input.bytes.size(), "input"))
      return {};
  return linker.call("nvJitLinkComplete", handle)
             ? ""
             : fetch(linker, handle, wantsPTX);
}

static std::optional<std::string> replaceLink(Library linker, Link link,
                                              const std::string &reference) {
  Source source = {.reference = reference};
  if (Error error = translateOptions(link.options).moveInto(source.options)) {
    leave(getSession(), origin, toString(std::move(error)));
    return std::nullopt;
  }
  auto replaceText = [&](const std::string &ptx) {
    source.ptx.assign(ptx, 0, std::strlen(ptx.c_str()));
    return replace(getSession(), origin, source);
  };
  if (link.inputs.size() == 1 && link.inputs[0].isPTX())
    return replaceText(link.inputs[0].bytes);
  if (llvm::is_contained(link.options, "-lto"))
    if (std::string ptx = linkAgain(linker, link, /*wantsPTX=*/true);
        !ptx.empty())
      return replaceText(ptx);

  source.options.emplace_back("-c");
  bool isChanged = false;
  for (Input &input : link.inputs)
    if (std::optional<std::string> object =
            input.isPTX() ? replaceText(input.bytes) : std::nullopt) {
      input = {Input::Cubin, *object};
      isChanged = true;
    }
  std::string linked =
      isChanged ? linkAgain(linker, link, /*wantsPTX=*/false) : "";
  if (isChanged && linked.empty())
    getSession().warn(
        "nvJitLink refused our objects, so one link stays NVIDIA's");
  return linked.empty() ? std::nullopt : std::optional(linked);
}

static Status create(Status (*real)(Handle *, uint32_t, const char **),
                     Handle *link, uint32_t count, const char **options) {
  Status status = real(link, count, options);
  if (!status)
    links.set(*link, {{options, options + count}});
  return status;
}

static void addInput(Handle link, int kind, StringRef bytes) {
  links.with(
      [&](auto &all) { all[link].inputs.push_back({kind, bytes.str()}); });
}

static Status addData(Status (*real)(Handle, int, const char *, size_t,
                                     const char *),
                      Handle link, int kind, const char *data, size_t size,
                      const char *name) {
  Status status = real(link, kind, data, size, name);
  if (!status)
    addInput(link, kind, {data, size});
  return status;
}

static Status addFile(Status (*real)(Handle, int, const char *), Handle link,
                      int kind, const char *path) {
  Status status = real(link, kind, path);
  if (auto file = llvm::MemoryBuffer::getFile(status ? "" : path))
    addInput(link, kind, (*file)->getBuffer());
  return status;
}

static Status complete(Status (*real)(Handle), Handle handle) {
  Status status = real(handle);
  std::optional<Link> link = links.find(handle);
  Library linker = Library::around(real);
  if (status || !link || llvm::is_contained(link->options, "-ptx"))
    return status;
  if (std::string reference = fetch(linker, handle, /*wantsPTX=*/false);
      !reference.empty())
    if (std::optional<std::string> cubin =
            replaceLink(linker, std::move(*link), reference))
      cubins.set(handle, *cubin);
  return 0;
}

static Status getCubinSize(Status (*real)(Handle, size_t *), Handle link,
                           size_t *size) {
  Status status = real(link, size);
  if (std::optional<std::string> cubin = cubins.find(link); cubin && !status)
    *size = cubin->size();
  return status;
}

static Status getCubin(Status (*real)(Handle, char *), Handle link,
                       char *bytes) {
  std::optional<std::string> cubin = cubins.find(link);
  if (!cubin || !bytes)
    return real(link, bytes);
  llvm::copy(*cubin, bytes);
  return 0;
}

static Status destroy(Status (*real)(Handle *), Handle *link) {
  links.erase(link ? *link : nullptr);
  cubins.erase(link ? *link : nullptr);
  return real(link);
}

ArrayRef<Interception> exec::getLinkInterceptions() {
  static constexpr Interception list[] = {
      {"nvJitLinkCreate", Thunks<create>::get},
      {"nvJitLinkAddData", Thunks<addData>::get},
      {"nvJitLinkAddFile", Thunks<addFile>::get},
      {"nvJitLinkComplete", Thunks<complete>::get},
      {"nvJitLinkGetLinkedCubinSize", Thunks<getCubinSize>::get},
      {"nvJitLinkGetLinkedCubin", Thunks<getCubin>::get},
      {"nvJitLinkDestroy", Thunks<destroy>::get}};
  return list;
}
