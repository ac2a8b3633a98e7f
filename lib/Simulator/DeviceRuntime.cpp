//===- DeviceRuntime.cpp - The functions that the driver provides ---------===//

#include "Execution.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using llvm::StringRef;

namespace {

using Results = llvm::SmallVector<uint32_t, 5>;

/// One thread's call.
class Call {
public:
  Call(Execution &e, unsigned lane) : e(e), lane(lane) {}

  uint32_t &getRegister(unsigned number) {
    return e.warp.registers[number][lane];
  }
  uint64_t getPair(unsigned number) {
    return llvm::Make_64(getRegister(number + 1), getRegister(number));
  }

  /// The words of the function's result.
  Results run(StringRef name);

private:
  std::string readString(uint64_t address);
  template <typename T>
  T takeArgument();
  void printConversion(std::string prefix, StringRef length, char kind,
                       llvm::raw_ostream &os);
  unsigned print();
  Results sampleWithGradients(StringRef form);

  Execution &e;
  unsigned lane;
  uint64_t nextArgument = 0;
  unsigned numArguments = 0;
};

} // namespace

std::string Call::readString(uint64_t address) {
  std::string text;
  while (char next = *e.access(Space::Generic, address++, 1, lane))
    text += next;
  return text;
}

template <typename T>
T Call::takeArgument() {
  ++numArguments;
  uint64_t address = llvm::alignTo(nextArgument, sizeof(T));
  nextArgument = address + sizeof(T);
  return loadAs<T>(e.access(Space::Generic, address, sizeof(T), lane));
}

void Call::printConversion(std::string prefix, StringRef length, char kind,
                           llvm::raw_ostream &os) {
  auto emit = [&](StringRef hostLength, auto value) {
    os << llvm::format((prefix + hostLength.str() + kind).c_str(), value);
  };
  bool isInteger = StringRef("diouxX").contains(kind);
  if (kind == 's')
    emit("", readString(takeArgument<uint64_t>()).c_str());
  else if (kind == 'p')
    os << llvm::formatv("{0:x}", takeArgument<uint64_t>());
  else if (StringRef("aAeEfFgG").contains(kind))
    emit("", takeArgument<double>());
  else if (isInteger && length.starts_with("l"))
    emit("ll", takeArgument<long long>());
  else if (isInteger || kind == 'c')
    emit(isInteger && length == "h" ? length : "", takeArgument<int>());
  else
    os << (kind == '%' ? "" : prefix + length.str()) << kind;
}

unsigned Call::print() {
  std::string format = readString(getPair(4));
  nextArgument = getPair(6);
  llvm::raw_ostream &os = llvm::outs();
  auto take = [](StringRef &text, StringRef characters) {
    StringRef front = text.take_front(text.find_first_not_of(characters));
    text = text.drop_front(front.size());
    return front;
  };
  for (StringRef rest = format; !rest.empty() && !e.hasFailed();) {
    os << rest.split('%').first;
    rest = rest.split('%').second;
    std::string prefix = "%";
    for (char flag : take(rest, "-+ #.*0123456789"))
      prefix += flag == '*' ? std::to_string(takeArgument<int>())
                            : std::string(1, flag);
    StringRef length = take(rest, "hl");
    if (rest.empty())
      break;
    printConversion(prefix, length, rest.front(), os);
    rest = rest.drop_front();
  }
  os.flush();
  return numArguments;
}

/// `form` is such as "pred_3d_v4_f32_f32_offset".
Results Call::sampleWithGradients(StringRef form) {
  constexpr unsigned firstCoordinate = 8, offsetsOnStack = 16;
  form.consume_front("pred_");
  bool hasOffsets = form.consume_back("_offset");
  auto [geometry, types] = form.split("_v4_");
  if (!types.ends_with("32_f32")) {
    e.fail(lane, "the simulator has no depth textures and samples no halves");
    return {};
  }
  bool isLayered = geometry == "acube";
  TexturePoint point = {isLayered            ? Mod::ARRAY_CUBE
                        : geometry == "cube" ? Mod::CUBE
                                             : Mod::DIM3D,
                        {}};
  for (unsigned word = 0; word < 3U + isLayered; ++word)
    point.words.push_back(getRegister(firstCoordinate + word));
  if (hasOffsets)
    point.offsets = loadAs<std::array<int32_t, 3>>(
        e.access(Space::Local, getRegister(1) + offsetsOnStack, 16, lane));
  Results results = {/*isResident=*/1};
  llvm::append_range(results, sampleTexture(e, lane, getRegister(4), point));
  return results;
}

Results Call::run(StringRef name) {
  constexpr uint64_t heapBytes = 8 << 20;
  if (name == "vprintf")
    return {print()};
  if (name.consume_front(cubin::gradientSamplerPrefix))
    return sampleWithGradients(name);
  if (name == "malloc") {
    uint64_t address =
        getPair(4) <= heapBytes ? e.grid.memory.allocate(getPair(4)) : 0;
    return {llvm::Lo_32(address), llvm::Hi_32(address)};
  }
  if (name == "__assertfail")
    e.fail(lane,
           llvm::formatv("{0}:{1}: {2}: assertion `{3}` failed",
                         readString(getPair(6)), getRegister(8),
                         readString(getPair(10)), readString(getPair(4))));
  else if (name != "free")
    e.fail(lane, "the simulator has no function " + name);
  else if (getPair(4) && !e.grid.memory.release(getPair(4)))
    e.fail(lane, "free of a pointer that malloc did not return");
  return {};
}

/// What ptxas's code counts on. A function of the program preserves fewer.
static bool isPreserved(unsigned number) {
  return number == 1 || number == 2 || number >= 16;
}

void sim::callDeviceRuntime(Execution &e, StringRef name) {
  constexpr unsigned returnAddress = 20, minRegisters = 24;
  if (!llvm::is_contained(e.grid.launch.kernel->externs, name))
    return e.fail("the kernel does not list " + name + " among its externs");
  if (e.warp.numRegisters < minRegisters)
    return e.fail("a kernel that calls " + name + " must declare 24 registers");
  for (unsigned lane : EachLane{e.lanes}) {
    Call call(e, lane);
    Results results = call.run(name);
    for (unsigned number = 0; number < e.warp.numRegisters; ++number)
      if (!isPreserved(number))
        call.getRegister(number) = getPoison(number)[lane];
    for (auto [index, word] : llvm::enumerate(results))
      call.getRegister(4 + index) = word;
  }
  e.warp.paths.split(e.lanes).pc =
      Call(e, getFirstLane(e.lanes)).getPair(returnAddress);
}
