//===- Module.cpp - Variables and declarations as PTX text ----------------===//

#include "Exporter.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Target/Cubin/Cubin.h"
#include "PtxOpt/Target/PTX/Export.h"

using namespace ptxopt;
using namespace ptxopt::ptx;
using llvm::formatv;

std::string ptx::getIdentifier(StringRef symbol) {
  return llvm::join(llvm::split(symbol, '.'), "$$");
}

std::string ptx::declareInputs(TypeRange types, StringRef prefix) {
  SmallVector<std::string> inputs;
  for (auto [index, type] : llvm::enumerate(types))
    inputs.push_back(formatv(".param .b{0} {1}{2}",
                             type.getIntOrFloatBitWidth(), prefix, index));
  return "(" + llvm::join(inputs, ", ") + ")";
}

std::string ptx::declareResults(TypeRange types, StringRef name) {
  if (types.size() == 1)
    return formatv(".param .b{0} {1}", types[0].getIntOrFloatBitWidth(), name);
  return formatv(".param .align 8 .b8 {0}[{1}]", name, 8 * types.size());
}

/// Gives each parameter an alignment that puts it at its offset.
static void printKernelParameters(FuncOp kernel, raw_ostream &os) {
  ArrayRef<int32_t> pairs =
      kernel.getParameters().value_or(ArrayRef<int32_t>());
  uint64_t base = getTarget(kernel).bank0.parameters, end = base;
  os << '(';
  for (size_t index = 0; 2 * index < pairs.size(); ++index) {
    uint64_t start = base + pairs[2 * index];
    uint64_t alignment = llvm::MinAlign(start, 16);
    while (llvm::alignTo(end, alignment) < start)
      alignment *= 2;
    end = start + pairs[2 * index + 1];
    os << formatv("{0}\n  .param .align {1} .b8 {2}{3}[{4}]", index ? "," : "",
                  alignment, parameterPrefix, index, end - start);
  }
  os << ')';
}

static void printHeader(FuncOp function, raw_ostream &os) {
  if (function.isExternal())
    os << ".extern ";
  else if (std::optional<StringRef> linkage = function.getLinkage())
    os << '.' << *linkage << ' ';
  os << (function.getKernel() ? ".entry " : ".func ");
  if (function.getNumResults())
    os << '(' << declareResults(function.getResultTypes(), resultName) << ") ";
  os << getIdentifier(function.getName());
  if (function.getKernel())
    printKernelParameters(function, os);
  else
    os << declareInputs(function.getArgumentTypes(), parameterPrefix);
  if (function.getNoreturn())
    os << " .noreturn";
}

static void printDirectives(FuncOp function, raw_ostream &os) {
  for (StringRef name :
       {"maxntid", "reqntid", "minnctapersm", "maxnreg", "reqnctapercluster",
        "explicitcluster", "blocksareclusters", "maxclusterrank"}) {
    Attribute value = function->getAttr(name);
    if (!value)
      continue;
    os << "\n." << name << ' ';
    if (auto sizes = dyn_cast<DenseI32ArrayAttr>(value))
      llvm::interleaveComma(sizes.asArrayRef(), os);
    else if (auto number = dyn_cast<IntegerAttr>(value))
      os << number.getInt();
  }
  if (function.getNounroll())
    os << "\n.pragma \"nounroll\";";
}

/// An expression for each of the first bytes of `variable`.
static FailureOr<SmallVector<std::string>> getInitializer(GlobalOp variable) {
  SmallVector<std::string> bytes;
  for (uint8_t byte : variable.getData().value_or(ArrayRef<int8_t>()))
    bytes.push_back(std::to_string(byte));
  if (!variable.getRelocations())
    return bytes;
  for (auto entry : variable.getRelocations()->getAsRange<DictionaryAttr>()) {
    auto at = entry.getAs<IntegerAttr>("at");
    auto symbol = entry.getAs<FlatSymbolRefAttr>("symbol");
    auto only = entry.getAs<IntegerAttr>("byte");
    uint64_t count = only ? 1 : 8;
    if (!at || !symbol || count > variable.getSize() ||
        uint64_t(at.getInt()) > variable.getSize() - count)
      return variable.emitOpError("has a malformed relocation");
    std::string address = getIdentifier(symbol.getValue());
    if (entry.contains("generic"))
      address = "generic(" + address + ")";
    if (auto addend = entry.getAs<IntegerAttr>("addend");
        addend && addend.getInt())
      address += "+" + std::to_string(addend.getInt());
    bytes.resize(std::max<size_t>(bytes.size(), at.getInt() + count), "0");
    for (uint64_t index = 0; index < count; ++index) {
      uint64_t byte = (only ? only.getInt() : index) % 8;
      bytes[at.getInt() + index] =
          formatv("{0:x}({1})", uint64_t(0xff) << 8 * byte, address);
    }
  }
  return bytes;
}

static LogicalResult printVariable(GlobalOp variable, raw_ostream &os) {
  if (variable.isReference() || variable.getUnified())
    return variable.emitOpError(
        "cannot be exported: it is a texture or surface reference, or unified");
  FailureOr<SmallVector<std::string>> bytes = getInitializer(variable);
  if (failed(bytes))
    return failure();
  if (std::optional<StringRef> linkage = variable.getLinkage())
    os << '.' << *linkage << ' ';
  os << formatv(".{0} {1}.align {2} .u8 {3}[{4}]", variable.getSpace(),
                variable.getManaged() ? ".attribute(.managed) " : "",
                variable.getAlignment(), getIdentifier(variable.getName()),
                variable.getSize() ? std::to_string(variable.getSize()) : "");
  if (!bytes->empty())
    os << " = {" << llvm::join(*bytes, ", ") << '}';
  os << ";\n";
  return success();
}

static std::string getTargetName(ModuleOp module) {
  // Libraries such as CUB choose their launches by the virtual target.
  if (auto number = module->getAttrOfType<IntegerAttr>("ptxopt.virtual_sm"))
    return "sm_" + std::to_string(number.getInt());
  return getTarget(module).name.str();
}

LogicalResult ptx::exportPTX(ModuleOp module, raw_ostream &output) {
  if (module->hasAttr("ptxopt.separate_samplers"))
    return module.emitError("texmode_independent cannot be exported");
  for (Operation &op : module.getOps())
    if (!isa<FuncOp, GlobalOp>(op))
      return op.emitOpError("is not of the ptx dialect");
  std::string text;
  llvm::raw_string_ostream os(text);
  os << ".version 9.0\n.target " << getTargetName(module)
     << "\n.address_size 64\n\n";
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function.getVariadic() || function.getAliases() ||
        function.getUnified())
      return function.emitOpError(
          "cannot be exported: it is variadic or unified, or has aliases");
    if (function.getKernel() && !function.isExternal())
      continue;
    printHeader(function, os);
    os << ";\n";
  }
  for (GlobalOp variable : module.getOps<GlobalOp>())
    if (failed(printVariable(variable, os)))
      return failure();
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function.isExternal())
      continue;
    os << '\n';
    printHeader(function, os);
    printDirectives(function, os);
    if (failed(exportBody(function, os)))
      return failure();
  }
  output << text;
  return success();
}
