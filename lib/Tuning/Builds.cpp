//===- Builds.cpp - Compiles a kernel with many settings ------------------===//

#include "Builds.h"

#include "PtxOpt/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>
#include <thread>

using namespace llvm;
using namespace ptxopt;
using namespace ptxopt::tuning;

Builds::~Builds() {
  if (!folder.empty())
    std::ignore = sys::fs::remove_directories(folder);
}

/// Empty if it cannot be read.
static std::string readFile(const Twine &path) {
  auto file = MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

Builds::Job Builds::start(const Settings &settings, ArrayRef<StringRef> extra) {
  Job job = {{settings}, (folder + "/" + Twine(numJobs++)).str()};
  Build &build = job.build;
  build.cubinPath = job.stem + ".cubin";
  build.threads =
      settings.get(setting::blockSize).value_or(launch.getThreads());

  std::string tuningPath = job.stem + ".json", logPath = job.stem + ".log";
  TuningFile file;
  if (settings != Settings())
    file.kernels.insert({launch.kernel, {facts.fingerprint, settings}});
  if (Error error = file.write(tuningPath)) {
    build.failure = toString(std::move(error));
    return job;
  }
  SmallVector<StringRef> arguments(options.compiler.begin(),
                                   options.compiler.end());
  arguments.append(
      {options.ptxPath, "-o", build.cubinPath, "--tuning-file", tuningPath});
  append_range(arguments, extra);
  job.process =
      sys::ExecuteNoWait(arguments[0], arguments, std::nullopt,
                         {StringRef(), logPath, logPath}, 0, &build.failure);
  return job;
}

static uint64_t hashCode(const cubin::Cubin &cubin,
                         const cubin::Function &kernel, unsigned threads) {
  hash_code hash =
      hash_combine(threads, kernel.numRegisters, kernel.sharedBytes,
                   ArrayRef(kernel.literals.data));
  for (const cubin::Function &function : cubin.functions)
    hash = hash_combine(hash, ArrayRef(function.text));
  return hash;
}

Expected<cubin::Function> Builds::finish(Job &job) {
  if (!job.build.failure.empty())
    return createStringError(job.build.failure);
  sys::ProcessInfo result;
  while (!(result = sys::Wait(job.process, /*SecondsToWait=*/0)).Pid) {
    if (deadline.hasPassed())
      kill(job.process.Pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (result.ReturnCode != 0) {
    std::string log = readFile(job.stem + ".log");
    return createStringError(log.empty() ? "the compiler was stopped"
                                         : StringRef(log).trim());
  }
  Expected<cubin::Cubin> cubin =
      cubin::read(arrayRefFromStringRef(readFile(job.build.cubinPath)));
  if (!cubin)
    return cubin.takeError();
  for (const cubin::Function &function : cubin->functions)
    if (function.isKernel && function.name == launch.kernel) {
      facts.sm = cubin->target->sm;
      job.build.codeHash = hashCode(*cubin, function, job.build.threads);
      return function;
    }
  return createStringError("the description's \"kernel\" is '" + launch.kernel +
                           "', and no entry has that name");
}

Error Builds::readReport(StringRef path) {
  Expected<json::Value> report = json::parse(readFile(path));
  if (!report)
    return report.takeError();
  const json::Object *root = report->getAsObject();
  const json::Array *kernels = root ? root->getArray("kernels") : nullptr;
  for (const json::Value &value : kernels ? *kernels : json::Array()) {
    const json::Object *kernel = value.getAsObject();
    if (!kernel || kernel->getString("name") != launch.kernel ||
        !kernel->getObject("budget"))
      continue;
    facts.fingerprint = kernel->getString("fingerprint").value_or("");
    facts.neededRegisters =
        kernel->getObject("budget")->getInteger("needed").value_or(0);
    return Error::success();
  }
  return createStringError("the compiler's report lacks the kernel");
}

Expected<Build> Builds::compileDefault() {
  if (auto error = sys::fs::createUniqueDirectory("ptxopt-tune", folder))
    return createFileError(folder, error);
  std::string reportPath = (folder + "/report.json").str();
  Job job = start({}, {"--report=json", "--report-file", reportPath});
  if (Error error = finish(job).moveInto(facts.function))
    return createFileError(options.ptxPath, std::move(error));
  if (Error error = readReport(reportPath))
    return error;
  return job.build;
}

std::vector<Build> Builds::compile(ArrayRef<Settings> candidates) {
  std::vector<Job> jobs;
  for (const Settings &settings : candidates)
    jobs.push_back(start(settings));
  std::vector<Build> builds;
  for (Job &job : jobs) {
    if (Error error = finish(job).takeError())
      job.build.failure = toString(std::move(error));
    builds.push_back(job.build);
  }
  return builds;
}
