//===- Page.cpp - A comparison as a web page ------------------------------===//

#include "Compare.h"
#include "Compile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using namespace ptxopt::exec;
using llvm::formatv;

static constexpr StringLiteral head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>PtxOpt against ptxas</title>
<style>
:root { color-scheme: light dark; --theirs: #9aa4b5; --ours: #2f6fdb; --rule: #8884; }
body { max-width: 1000px; margin: 0 auto; padding: 16px; font: 14px/1.5 system-ui, sans-serif; }
h1 { margin: 0; font-size: 21px; }
p { margin: 4px 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.scroll { overflow-x: auto; }
table { width: 100%; margin: 12px 0; border-collapse: collapse; }
th, td { padding: 5px 8px; border-bottom: 1px solid var(--rule); text-align: right; white-space: nowrap; }
th:nth-child(-n+2), td:nth-child(-n+2) { text-align: left; }
td:nth-child(2) { width: 40%; min-width: 200px; font-size: 12px; line-height: 1.3; }
i { display: inline-block; min-width: 1px; height: 10px; margin-right: 6px; background: var(--theirs); }
i.ours { background: var(--ours); }
.faster { color: #16904a; font-weight: 600; }
.slower { color: #d4560f; font-weight: 600; }
.note { color: #7b8598; font-size: 12px; }
</style>
<h1>PtxOpt against ptxas</h1>
)";

static std::string escape(StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream os(escaped);
  llvm::printHTMLEscaped(text, os);
  return escaped;
}

static std::string escapeURL(StringRef text) {
  std::string escaped;
  for (char byte : text)
    escaped += llvm::isAlnum(byte) || byte == '-'
                   ? std::string(1, byte)
                   : "%" + llvm::toHex(StringRef(&byte, 1));
  return escaped;
}

/// Empty if there is none.
static std::string makeReport(const Session &session,
                              const KernelTimes &kernel) {
  std::optional<Source> source = Cache(session).findSource(kernel.key);
  if (!source)
    return {};
  auto compiled = llvm::expectedToOptional(
      compile(session, *source, [&](CompileOptions &options) {
        options.entries = {kernel.name};
        options.report = report::Format::HTML;
      }));
  return compiled ? compiled->report : "";
}

Error exec::writePage(const Comparison &comparison, const Session &session,
                      StringRef path) {
  constexpr size_t maxRows = 40;
  constexpr double barPercent = 70;
  std::string page = head.str(), folder = (path + "-kernels").str();
  page += formatv("<p><code>{0}</code></p>\n", escape(comparison.command));
  for (const std::string &line : comparison.conclude())
    page += formatv("<p>{0}</p>\n", escape(line));
  page +=
      R"(<div class="scroll"><table><tr><th>kernel<th><i style="width: 10px"></i>ptxas &nbsp;)"
      R"(<i class="ours" style="width: 10px"></i>PtxOpt<th>share<th>speedup<th>registers<th>local bytes)"
      "\n";
  double total = comparison.getTotal(&KernelTimes::theirs), longest = 0;
  for (const KernelTimes &kernel : comparison.kernels)
    longest = std::max({longest, kernel.theirs.time, kernel.ours.time});
  for (auto [index, kernel] :
       llvm::enumerate(ArrayRef(comparison.kernels).take_front(maxRows))) {
    std::string name = escape(getShortName(kernel.name, 40));
    if (std::string report = makeReport(session, kernel); !report.empty()) {
      if (std::error_code error = llvm::sys::fs::create_directory(folder))
        return llvm::errorCodeToError(error);
      if (Error error = writeFile(
              formatv("{0}/{1}.html", folder, index + 1).str(), report))
        return error;
      name = formatv(R"(<a href="{0}/{1}.html">{2}</a>)",
                     escapeURL(llvm::sys::path::filename(folder)), index + 1,
                     name);
    }
    page += formatv(
        R"(<tr><td title="{0}">{1}<td><i style="width: {2:f1}%"></i>{3}<br><i class="ours" style="width: {4:f1}%"></i>{5})",
        escape(getShortName(kernel.name, 1000)), name,
        barPercent * kernel.theirs.time / longest,
        formatTime(kernel.theirs.time), barPercent * kernel.ours.time / longest,
        formatTime(kernel.ours.time));
    page += formatv(
        R"(<td>{0:p1}<td class="{1}">{2:f2} {1}<td>{3} &rarr; {4}<td>{5} &rarr; {6})"
        "\n",
        kernel.theirs.time / total, escape(getVerdict(kernel)),
        kernel.getSpeedup(), kernel.theirs.registers, kernel.ours.registers,
        kernel.theirs.localBytes, kernel.ours.localBytes);
  }
  page += "</table></div>\n";
  for (const std::string &line : comparison.summary)
    page += formatv(R"(<p class="note">{0}</p>)"
                    "\n",
                    escape(line));
  page +=
      R"(<p class="note">A speedup is ptxas's time over PtxOpt's. "same" means that it is within the noise.</p>)"
      "\n";
  return writeFile(path, page);
}
