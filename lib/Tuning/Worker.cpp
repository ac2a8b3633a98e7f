//===- Worker.cpp - Runs builds in another process ------------------------===//
//
// The two processes trade JSON packets. A request has `builds`, each a `cubin`
// and its `threads`, and the `rounds` to time them for; with no rounds, the one
// build is checked. An answer has a `result` or an `error`.
//
//===----------------------------------------------------------------------===//

#include "Worker.h"

#include "PtxOpt/Runtime/Device.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace ptxopt::runtime;
using namespace ptxopt::tuning;

static void sendPacket(int socket, const json::Value &packet) {
  std::string text = formatv("{0}", packet);
  send(socket, text.data(), text.size(), MSG_NOSIGNAL);
}

/// None if the other side has gone.
static std::optional<json::Object> receivePacket(int socket) {
  std::string text(1 << 16, '\0');
  ssize_t size = recv(socket, text.data(), text.size(), 0);
  if (size <= 0)
    return std::nullopt;
  text.resize(size);
  return std::move(*cantFail(json::parse(text)).getAsObject());
}

static void sendAnswer(int socket, Expected<json::Value> answer) {
  if (answer)
    return sendPacket(socket, json::Object{{"result", std::move(*answer)}});
  std::string error = toString(answer.takeError());
  sendPacket(socket, json::Object{{"error", json::isUTF8(error)
                                                ? error
                                                : json::fixUTF8(error)}});
}

//===----------------------------------------------------------------------===//
// The child
//===----------------------------------------------------------------------===//

namespace {
class Server {
public:
  Server(const Device &device, const LaunchSpec &launch)
      : launch(launch), workload(device, launch) {}

  Expected<json::Value> answer(const json::Object &request);

private:
  Error prepare();
  Expected<Workload::Kernel> load(const json::Object &build);
  Error check(const Workload::Kernel &kernel);
  Expected<json::Value> time(ArrayRef<Workload::Kernel> kernels,
                             unsigned rounds);

  const LaunchSpec &launch;
  Workload workload;
  StringMap<Workload::Kernel> loaded;
  /// By argument; only the outputs have contents.
  std::vector<Value> wanted, got;
  bool isPrepared = false, hasReference = false;
};
} // namespace

Error Server::prepare() {
  for (const Value &argument : launch.arguments)
    got.push_back(argument.isOutput ? argument : Value());
  wanted = got;
  if (Error error = workload.upload())
    return error;
  return workload.prepareToRepeat();
}

Expected<Workload::Kernel> Server::load(const json::Object &build) {
  StringRef path = *build.getString("cubin");
  if (auto known = loaded.find(path); known != loaded.end())
    return known->second;
  auto cubin = MemoryBuffer::getFile(path);
  if (!cubin)
    return createFileError(path, cubin.getError());
  Expected<Workload::Kernel> kernel =
      workload.load((*cubin)->getBuffer(),
                    launch.withBlockSize(*build.getInteger("threads")));
  if (kernel)
    loaded[path] = *kernel;
  return kernel;
}

Error Server::check(const Workload::Kernel &kernel) {
  if (!std::exchange(hasReference, true))
    return workload.run(kernel, wanted);
  if (Error error = workload.run(kernel, got))
    return error;
  for (auto [ours, theirs] : zip(got, wanted))
    if (Error error = compare(ours, theirs, launch.tolerance))
      return error;
  return Error::success();
}

Expected<json::Value> Server::time(ArrayRef<Workload::Kernel> kernels,
                                   unsigned rounds) {
  std::vector<Samples> times(kernels.size());
  for (unsigned round = 0; round < rounds; ++round)
    for (auto [kernel, samples] : zip(kernels, times))
      if (Error error = workload.time(kernel).moveInto(samples.emplace_back()))
        return error;
  return json::Value(times);
}

Expected<json::Value> Server::answer(const json::Object &request) {
  if (!std::exchange(isPrepared, true))
    if (Error error = prepare())
      return error;
  std::vector<Workload::Kernel> kernels;
  for (const json::Value &build : *request.getArray("builds"))
    if (Error error =
            load(*build.getAsObject()).moveInto(kernels.emplace_back()))
      return error;
  if (unsigned rounds = *request.getInteger("rounds"))
    return time(kernels, rounds);
  if (Error error = check(kernels.front()))
    return error;
  return nullptr;
}

static void serve(int socket, const std::string &driverPath,
                  const LaunchSpec &launch) {
  Expected<Device> device = Device::open(driverPath);
  if (!device)
    return sendAnswer(socket, device.takeError());
  sendAnswer(socket, json::Value(device->getName()));
  Server server(*device, launch);
  while (std::optional<json::Object> request = receivePacket(socket))
    sendAnswer(socket, server.answer(*request));
}

//===----------------------------------------------------------------------===//
// The parent
//===----------------------------------------------------------------------===//

Expected<std::string> Worker::start() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
      (process = fork()) < 0)
    return errorCodeToError(errnoAsErrorCode());
  if (process == 0) {
    // A hung kernel must not outlive the tuner.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(ends[0]);
    serve(ends[1], options.driverPath, launch);
    std::_Exit(0);
  }
  close(ends[1]);
  socket = ends[0];
  Expected<json::Value> name = awaitAnswer(deadline.getLimit());
  if (!name)
    return name.takeError();
  return name->getAsString()->str();
}

void Worker::stop() {
  if (!isRunning())
    return;
  kill(process, SIGKILL);
  waitpid(std::exchange(process, 0), nullptr, 0);
  close(socket);
}

Expected<json::Value> Worker::awaitAnswer(double patience) {
  auto fail = [&](const Twine &reason) {
    stop();
    return createStringError(reason);
  };
  constexpr int pollMilliseconds = 20;
  double end = deadline.getElapsed() + patience;
  for (pollfd waiter = {socket, POLLIN};
       poll(&waiter, 1, pollMilliseconds) <= 0;) {
    if (deadline.hasPassed())
      return fail("the search has ended");
    if (deadline.getElapsed() > end)
      return fail(formatv("it hangs: no answer in {0:F1} s", patience));
  }
  std::optional<json::Object> answer = receivePacket(socket);
  if (!answer)
    return fail("the process that ran it has crashed");
  if (std::optional<StringRef> error = answer->getString("error"))
    return fail(*error);
  return std::move(*answer->get("result"));
}

Expected<json::Value> Worker::ask(ArrayRef<const Build *> builds,
                                  unsigned rounds, double patience) {
  json::Array list;
  for (const Build *build : builds)
    list.push_back(
        json::Object{{"cubin", build->cubinPath}, {"threads", build->threads}});
  sendPacket(socket,
             json::Object{{"builds", std::move(list)}, {"rounds", rounds}});
  return awaitAnswer(patience);
}

Error Worker::check(const Build &build, double patience) {
  return ask(&build, /*rounds=*/0, patience).takeError();
}

Expected<std::vector<Samples>> Worker::time(ArrayRef<const Build *> builds,
                                            unsigned rounds, double patience) {
  Expected<json::Value> answer = ask(builds, rounds, patience);
  if (!answer)
    return answer.takeError();
  std::vector<Samples> times;
  json::Path::Root root;
  if (!fromJSON(*answer, times, root))
    return root.getError();
  return times;
}
