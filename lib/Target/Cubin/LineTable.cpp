//===- LineTable.cpp - DWARF's map from code to source lines --------------===//

#include "Format.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/LEB128.h"

using namespace llvm::dwarf;

namespace ptxopt::cubin {

/// NVIDIA's extended opcode that says where the following rows are inlined.
static constexpr uint8_t inlinedCallOperation = 0x90;

static void appendOperation(Bytes &bytes, LineNumberOps operation,
                            int64_t operand) {
  uint8_t digits[10];
  unsigned size = operation == DW_LNS_advance_line
                      ? llvm::encodeSLEB128(operand, digits)
                      : llvm::encodeULEB128(operand, digits);
  bytes.push_back(operation);
  bytes.insert(bytes.end(), digits, digits + size);
}

/// Makes the word at `offset` the number of bytes that follow it.
static void setLength(Bytes &bytes, size_t offset) {
  llvm::support::endian::write32le(&bytes[offset], bytes.size() - offset - 4);
}

static void appendHeader(Segment &table, llvm::ArrayRef<std::string> files) {
  Bytes &bytes = table.data;
  constexpr uint16_t version = 2;
  append(bytes, uint32_t(0), version, uint32_t(0));
  size_t headerLength = bytes.size() - 4;
  // Byte addresses, every row a statement, and a range for special opcodes that
  // is never used; then the operand counts of the nine standard opcodes.
  bytes.insert(bytes.end(), {1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1});
  // There are no directories, and files have no times or sizes.
  bytes.push_back(0);
  for (const std::string &file : files) {
    appendString(bytes, file);
    bytes.insert(bytes.end(), {0, 0, 0});
  }
  bytes.push_back(0);
  // Where the names of inlined functions start in `.debug_str`.
  table.relocations.push_back(
      {bytes.size(), Relocation::SectionOffset, debugStringsName.str()});
  append(bytes, uint32_t(0));
  setLength(bytes, headerLength);
}

static void appendCaller(Bytes &bytes, uint32_t row, uint32_t name) {
  uint8_t digits[10];
  unsigned size = llvm::encodeULEB128(row, digits);
  size += llvm::encodeULEB128(name, digits + size);
  bytes.insert(bytes.end(), {0, uint8_t(size + 1), inlinedCallOperation});
  bytes.insert(bytes.end(), digits, digits + size);
}

static void
appendSequence(Segment &table, const Function &function, uint32_t numFiles,
               llvm::function_ref<uint32_t(llvm::StringRef)> getName) {
  Bytes &bytes = table.data;
  bytes.insert(bytes.end(), {0, 9, DW_LNE_set_address});
  table.relocations.push_back(
      {bytes.size(), Relocation::Address, function.name});
  append(bytes, uint64_t(0));

  SourceLine last{.offset = 0, .file = 0, .line = 1, .column = 0};
  // The row that holds for the last address that has one.
  SourceLine shown = last;
  for (SourceLine row : function.lines) {
    if (row.offset != last.offset)
      shown = last;
    // nvdisasm overlooks a change of the caller alone, so the file changes too.
    if (row.line == shown.line && row.file == shown.file &&
        row.caller != shown.caller)
      row.file += numFiles;
    if (row.caller != last.caller || row.callee != last.callee)
      appendCaller(bytes, row.caller, row.caller ? getName(row.callee) : 0);
    if (row.file != last.file)
      appendOperation(bytes, DW_LNS_set_file, row.file + 1);
    if (row.column != last.column)
      appendOperation(bytes, DW_LNS_set_column, row.column);
    appendOperation(bytes, DW_LNS_advance_line, int64_t(row.line) - last.line);
    appendOperation(bytes, DW_LNS_advance_pc, row.offset - last.offset);
    bytes.push_back(DW_LNS_copy);
    last = row;
  }
  appendOperation(bytes, DW_LNS_advance_pc, function.text.size() - last.offset);
  bytes.insert(bytes.end(), {0, 1, DW_LNE_end_sequence});
}

Segment buildLineTable(const Cubin &cubin, Bytes &strings) {
  llvm::StringMap<uint32_t> offsets;
  auto getName = [&](llvm::StringRef name) {
    auto [entry, isNew] = offsets.try_emplace(name, strings.size());
    if (isNew)
      appendString(strings, name);
    return entry->second;
  };
  getName("");
  Segment table{.alignment = 1};
  auto files = cubin.files;
  if (llvm::any_of(cubin.functions, [](const Function &function) {
        return llvm::any_of(function.lines, std::mem_fn(&SourceLine::caller));
      }))
    llvm::append_range(files, cubin.files);
  appendHeader(table, files);
  for (const Function &function : cubin.functions)
    if (!function.lines.empty())
      appendSequence(table, function, cubin.files.size(), getName);
  setLength(table.data, 0);
  table.size = table.data.size();
  return table;
}

} // namespace ptxopt::cubin
