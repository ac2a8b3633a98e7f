//===- ptxopt-run.cpp - Launches a kernel from a description --------------===//

#include "PtxOpt/Runtime/Command.h"
#include "PtxOpt/Runtime/Device.h"
#include "PtxOpt/Target/Cubin/Cubin.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <charconv>

using namespace llvm;
using namespace ptxopt;
using runtime::Device;
using runtime::ElementType;

namespace {

enum class DeviceChoice : uint8_t { Any, GPU, Simulator };

struct Options {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> input{cl::Positional, cl::Required,
                             cl::desc("<.ptx or .cubin>"), cl::cat(category)};
  cl::opt<std::string> description{
      cl::Positional, cl::desc("[.json, by default the one beside the kernel]"),
      cl::cat(category)};
  cl::opt<std::string> launch{
      "launch", cl::init("check"), cl::value_desc("key"),
      cl::desc("The launch to run (default: check)"), cl::cat(category)};
  cl::opt<DeviceChoice> device{
      "device", cl::desc("Where to run"),
      cl::values(clEnumValN(DeviceChoice::Any, "auto",
                            "the GPU if there is one (default)"),
                 clEnumValN(DeviceChoice::GPU, "gpu", "the first GPU"),
                 clEnumValN(DeviceChoice::Simulator, "sim", "the simulator")),
      cl::cat(category)};
  cl::opt<std::string> compiler{
      "compiler", cl::value_desc("command"),
      cl::desc("Compiles PTX, with any options (default: ptxopt-as)"),
      cl::init("ptxopt-as"), cl::cat(category)};
  cl::opt<bool> hex{"hex", cl::desc("Print the bits of each element"),
                    cl::cat(category)};
  cl::opt<std::string> save{
      "save", cl::value_desc("folder"),
      cl::desc("Write each output's bytes to argN.bin instead of printing it"),
      cl::cat(category)};
};

} // namespace

static Expected<std::unique_ptr<MemoryBuffer>> readFile(const Twine &path) {
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return createFileError(path, file.getError());
  return std::move(*file);
}

static Expected<std::unique_ptr<MemoryBuffer>>
compile(const MemoryBuffer &ptx, StringRef command, StringRef toolFolder) {
  auto words = runtime::parseCompilerCommand(command, toolFolder);
  if (!words)
    return words.takeError();

  SmallString<128> cubin;
  if (auto error = sys::fs::createTemporaryFile("ptxopt", "cubin", cubin))
    return errorCodeToError(error);
  FileRemover remover(cubin);
  bool needsFeatures = Regex("\\.target[ \t]+sm_90a").match(ptx.getBuffer());
  SmallVector<StringRef> arguments(words->begin(), words->end());
  if (none_of(arguments,
              [](StringRef word) { return word.starts_with("-arch"); }))
    arguments.push_back(needsFeatures ? "-arch=sm_90a" : "-arch=sm_90");
  arguments.append({ptx.getBufferIdentifier(), "-o", cubin});
  if (sys::ExecuteAndWait(arguments[0], arguments) != 0)
    return createStringError("cannot compile " + ptx.getBufferIdentifier());
  return readFile(cubin);
}

static Expected<Device> openDevice(DeviceChoice choice, StringRef toolFolder) {
  if (choice != DeviceChoice::Simulator) {
    Expected<Device> gpu = Device::open(runtime::gpuLibrary.str());
    if (gpu || choice == DeviceChoice::GPU)
      return gpu;
    consumeError(gpu.takeError());
  }
  return Device::open((toolFolder + "/../lib/libptxopt-sim.so").str());
}

/// Floats get the fewest digits that tell them apart from their neighbours.
static void printElement(uint64_t bits, const ElementType &type) {
  if (type.kind == ElementType::Kind::Unsigned) {
    outs() << bits;
  } else if (type.kind == ElementType::Kind::Signed) {
    outs() << SignExtend64(bits, 8 * type.size);
  } else {
    std::array<char, 32> text = {};
    if (type.format)
      std::to_chars(text.begin(), text.end(),
                    float(sim::widen(bits, *type.format)));
    else
      std::to_chars(text.begin(), text.end(), sim::asDouble(bits));
    outs() << text.data();
  }
}

static void print(const runtime::Value &output, bool asHex) {
  outs() << output.name << ':';
  for (size_t index = 0; index < output.size(); ++index) {
    outs() << ' ';
    if (asHex)
      outs() << format_hex_no_prefix(output[index], 2 * output.type->size);
    else
      printElement(output[index], *output.type);
  }
  outs() << '\n';
}

static Error save(const runtime::Value &output, StringRef folder) {
  if (std::error_code error = sys::fs::create_directories(folder))
    return createFileError(folder, error);
  return writeToOutput((folder + "/" + output.name + ".bin").str(),
                       [&](raw_ostream &stream) {
                         stream << toStringRef(output.bytes);
                         return Error::success();
                       });
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(
      argc, argv, "Launches a kernel on the GPU or on the simulator\n");
  ExitOnError check("ptxopt-run: error: ");
  std::string tool = sys::fs::getMainExecutable(argv[0], nullptr);
  StringRef toolFolder = sys::path::parent_path(tool);

  std::unique_ptr<MemoryBuffer> code = check(readFile(options.input));
  runtime::LaunchSpec spec = check(runtime::readLaunchSpec(
      options.description, options.input, options.launch));
  if (!code->getBuffer().starts_with("\177ELF"))
    code = check(compile(*code, options.compiler, toolFolder));

  // A driver is not told the size, and would read past the end of a cut file.
  if (Error error =
          cubin::read(arrayRefFromStringRef(code->getBuffer())).takeError())
    check(createFileError(options.input, std::move(error)));

  Device device = check(openDevice(options.device, toolFolder));
  errs() << "ptxopt-run: running " << spec.kernel << " on " << device.getName()
         << '\n';
  check(device.run(code->getBuffer(), spec));
  for (const runtime::Value &argument : spec.arguments) {
    if (argument.isOutput && options.save.empty())
      print(argument, options.hex);
    else if (argument.isOutput)
      check(save(argument, options.save));
  }
  return 0;
}
