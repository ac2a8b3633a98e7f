//===- NVRTC.cpp - Replace the cubins that NVRTC gives --------------------===//
//
// NVRTC compiles as ever. It keeps the PTX that it assembled, so its cubin is
// exchanged when the program asks for it.
//
//===----------------------------------------------------------------------===//

#include "Hook.h"

#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace ptxopt;
using namespace ptxopt::exec;

/// By program, where we have one.
static Table<std::string> cubins;

Expected<std::vector<std::string>>
exec::translateOptions(ArrayRef<std::string> options) {
  std::vector<std::string> result;
  auto add = [&](StringRef words) {
    llvm::SmallVector<StringRef> list;
    llvm::SplitString(words, list, " ,");
    result.insert(result.end(), list.begin(), list.end());
  };
  bool isOurs = false;
  for (size_t index = 0; index < options.size(); ++index) {
    StringRef option = StringRef(options[index]).ltrim('-');
    StringRef name = option.take_until(
                  [](char c) { return c == '=' || c == ' '; }),
              value = option.substr(name.size() + 1);
    auto is = [&](std::initializer_list<StringRef> names) {
      return llvm::is_contained(names, name);
    };
    if (is({"arch", "gpu-architecture", "maxrregcount", "fmad", "Xptxas",
            "ptxas-options"}) &&
        name == option && index + 1 < options.size())
      value = options[++index];
    if (is({"arch", "gpu-architecture"})) {
      isOurs = value == "sm_90" || value == "sm_90a";
      add(("-arch=" + value).str());
    } else if (is({"maxrregcount", "fmad", "Ofc", "Ofast-compile"})) {
      add(("--" + name + "=" + value).str());
    } else if (is({"fma"})) {
      add(value == "0" || value == "false" ? "--fmad=false" : "");
    } else if (is({"Xptxas", "ptxas-options"})) {
      add(value);
    } else if (is({"G", "g", "device-debug"})) {
      add("-g");
    } else if (is({"lineinfo", "generate-line-info"})) {
      add("-lineinfo");
    } else if (is({"dc", "device-c", "ewp", "extensible-whole-program", "r"}) ||
               (is({"rdc", "relocatable-device-code"}) && value != "false")) {
      add("-c");
    }
  }
  if (!isOurs)
    return llvm::createStringError("it is compiled for another GPU");
  return result;
}

static std::string fetch(Library nvrtc, Handle program, const char *getSize,
                         const char *get) {
  size_t size = 0;
  nvrtc.call(getSize, program, &size);
  std::string bytes(size, 0);
  return size && !nvrtc.call(get, program, bytes.data()) ? bytes : "";
}

static Status compile(Status (*real)(Handle, int, const char *const *),
                      Handle program, int count, const char *const *options) {
  cubins.erase(program);
  if (Status status = real(program, count, options))
    return status;
  Library nvrtc = Library::around(real);
  // With no cubin, the driver or nvJitLink gets the code later.
  Source source = {
      .reference = fetch(nvrtc, program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN")};
  if (source.reference.empty())
    return 0;
  source.ptx = fetch(nvrtc, program, "nvrtcGetPTXSize", "nvrtcGetPTX");
  source.ptx.resize(std::strlen(source.ptx.c_str()));
  if (Error error =
          translateOptions(std::vector<std::string>(options, options + count))
              .moveInto(source.options))
    leave(getSession(), "NVRTC", toString(std::move(error)));
  else if (std::optional<std::string> cubin =
               replace(getSession(), "NVRTC", std::move(source)))
    // CuPy takes the last byte for the end of a string.
    cubins.set(program, *cubin + '\0');
  return 0;
}

static Status getCubinSize(Status (*real)(Handle, size_t *), Handle program,
                           size_t *size) {
  Status status = real(program, size);
  if (std::optional<std::string> cubin = cubins.find(program); cubin && !status)
    *size = cubin->size();
  return status;
}

static Status getCubin(Status (*real)(Handle, char *), Handle program,
                       char *bytes) {
  std::optional<std::string> cubin = cubins.find(program);
  if (!cubin || !bytes)
    return real(program, bytes);
  llvm::copy(*cubin, bytes);
  return 0;
}

static Status destroy(Status (*real)(Handle *), Handle *program) {
  cubins.erase(program ? *program : nullptr);
  return real(program);
}

ArrayRef<Interception> exec::getNVRTCInterceptions() {
  static constexpr Interception list[] = {
      {"nvrtcCompileProgram", Thunks<compile>::get},
      {"nvrtcGetCUBINSize", Thunks<getCubinSize>::get},
      {"nvrtcGetCUBIN", Thunks<getCubin>::get},
      {"nvrtcDestroyProgram", Thunks<destroy>::get}};
  return list;
}
