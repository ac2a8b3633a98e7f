//===- Driver.cpp - The simulator as a CUDA driver ------------------------===//
//
// A launch runs to its end before the call returns. Its fault goes to standard
// error and to the next call that waits; the context stays usable.
//
//===----------------------------------------------------------------------===//

#include "Context.h"

#include "PtxOpt/Dialect/SASS/InstructionTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace ptxopt;

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
struct CUfunc_st {
  sim::Module *module;
  const cubin::Function *kernel;
  uint32_t maxDynamicSharedBytes;
  const llvm::StringMap<CUtexref_st> *references;
};

struct CUmod_st {
  std::unique_ptr<sim::Module> module;
  std::vector<CUfunc_st> kernels;
  llvm::StringMap<CUtexref_st> references;
};
// NOLINTEND(readability-identifier-naming)

static CUresult report(llvm::Error error, CUresult failure) {
  if (!error)
    return CUDA_SUCCESS;
  llvm::errs() << "ptxopt-sim: error: " << toString(std::move(error)) << '\n';
  return failure;
}

static llvm::Error readNumber(const char *variable, uint64_t &number) {
  const char *text = std::getenv(variable);
  if (!text || llvm::to_integer(text, number))
    return llvm::Error::success();
  return llvm::createStringError(llvm::Twine(variable) + " is not a number");
}

static llvm::Error readOptions(sim::Options &options) {
  constexpr const char *traceVariable = "PTXOPT_SIM_TRACE";
  if (const char *trace = std::getenv(traceVariable)) {
    options.trace = &llvm::errs();
    if (llvm::StringRef(trace) != "all")
      if (llvm::Error error =
              readNumber(traceVariable, options.tracedThread.emplace()))
        return error;
  }
  return llvm::joinErrors(readNumber("PTXOPT_SIM_SEED", options.seed),
                          readNumber("PTXOPT_SIM_PATIENCE", options.patience));
}

static llvm::Error appendCounts(llvm::StringRef path,
                                llvm::ArrayRef<uint64_t> counts) {
  std::error_code error;
  llvm::raw_fd_ostream file(path, error, llvm::sys::fs::OF_Append);
  if (error)
    return llvm::createFileError(path, error);
  for (auto [row, count] : llvm::zip(sass::instructionTable, counts))
    if (count)
      file << row.mnemonic << ' ' << count << '\n';
  return llvm::Error::success();
}

CUresult cuInit(unsigned flags) { return check(flags == 0); }

CUresult cuGetErrorName(CUresult error, const char **name) {
#define NAME(code)                                                             \
  case code:                                                                   \
    *name = #code;                                                             \
    return CUDA_SUCCESS
  switch (error) {
    NAME(CUDA_SUCCESS);
    NAME(CUDA_ERROR_INVALID_VALUE);
    NAME(CUDA_ERROR_OUT_OF_MEMORY);
    NAME(CUDA_ERROR_INVALID_DEVICE);
    NAME(CUDA_ERROR_INVALID_IMAGE);
    NAME(CUDA_ERROR_NOT_FOUND);
    NAME(CUDA_ERROR_LAUNCH_FAILED);
  }
#undef NAME
  *name = nullptr;
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
  return check(*value ||
               attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  return check(size > 0 && std::snprintf(name, size, "PtxOpt simulator") > 0);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  *context = &getContext();
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return check(!context || context == &getContext());
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  constexpr size_t maxStackBytes = 512 << 10;
  if (limit != CU_LIMIT_STACK_SIZE || value > maxStackBytes)
    return CUDA_ERROR_INVALID_VALUE;
  getContext().stackBytes = value;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  return std::exchange(getContext().status, CUDA_SUCCESS);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  size_t size = cubin::getImageSize(image).value_or(0);
  auto loaded = sim::Module::load({static_cast<const uint8_t *>(image), size},
                                  getContext().memory);
  if (!loaded)
    return report(loaded.takeError(), CUDA_ERROR_INVALID_IMAGE);
  *module = new CUmod_st{std::move(*loaded)};
  constexpr uint32_t defaultLimit = 48 << 10;
  for (const cubin::Function &function :
       (*module)->module->getCubin().functions) {
    uint32_t limit =
        function.sharedBytes > defaultLimit
            ? (*module)->module->getCubin().target->sm.getMaxBlockSharedBytes()
            : defaultLimit;
    if (function.isKernel)
      (*module)->kernels.push_back({(*module)->module.get(), &function,
                                    limit - function.sharedBytes,
                                    &(*module)->references});
  }
  std::vector<sim::Texture> &textures = getContext().textures;
  for (const cubin::Reference &reference :
       (*module)->module->getCubin().references) {
    textures.emplace_back();
    (*module)->references[reference.name] = {reference.kind,
                                             uint32_t(textures.size())};
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  for (CUfunc_st &candidate : module->kernels) {
    if (candidate.kernel->name == name) {
      *function = &candidate;
      return CUDA_SUCCESS;
    }
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size,
                              CUmodule module, const char *name) {
  for (const cubin::Variable &variable : module->module->getCubin().variables) {
    if (variable.name != name)
      continue;
    if (address)
      *address = module->module->getAddress(variable);
    if (size)
      *size = variable.size;
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

static CUresult findReference(CUtexref *reference, CUmodule module,
                              const char *name, cubin::Reference::Kind kind) {
  auto found = module->references.find(name);
  if (found == module->references.end() || found->second.kind != kind)
    return CUDA_ERROR_NOT_FOUND;
  *reference = &found->second;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetTexRef(CUtexref *reference, CUmodule module,
                           const char *name) {
  return findReference(reference, module, name,
                       cubin::Reference::Kind::Texture);
}

CUresult cuModuleGetSurfRef(CUsurfref *reference, CUmodule module,
                            const char *name) {
  return findReference(reference, module, name,
                       cubin::Reference::Kind::Surface);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset,
                            size_t *size) {
  if (index >= function->kernel->parameters.size())
    return CUDA_ERROR_INVALID_VALUE;
  *offset = function->kernel->parameters[index].offset;
  if (size)
    *size = function->kernel->parameters[index].size;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                            int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
      value < 0 ||
      uint64_t(value) + function->kernel->sharedBytes >
          function->module->getCubin().target->sm.getMaxBlockSharedBytes())
    return CUDA_ERROR_INVALID_VALUE;
  function->maxDynamicSharedBytes = value;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **extra) {
  CUlaunchConfig config = {
      {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream};
  return cuLaunchKernelEx(&config, function, parameters, extra);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra) {
  const cubin::Function &kernel = *function->kernel;
  if (extra || (!parameters && !kernel.parameters.empty()) ||
      !isLive(config->stream))
    return CUDA_ERROR_INVALID_VALUE;
  if (config->sharedBytes > function->maxDynamicSharedBytes)
    return report(llvm::createStringError(
                      kernel.name + ": the launch asks for more than its " +
                      llvm::Twine(function->maxDynamicSharedBytes) +
                      " bytes of dynamic shared memory"),
                  CUDA_ERROR_INVALID_VALUE);
  sim::Launch launch = {
      &kernel,
      std::to_array(config->grid),
      std::to_array(config->block),
      config->sharedBytes,
      std::vector(kernel.getParameterBytes(), sim::poisonByte),
      getContext().textures,
      getContext().stackBytes};
  for (const CUlaunchAttribute &attribute :
       llvm::ArrayRef(config->attributes, config->numAttributes)) {
    launch.cluster = {attribute.value[0], attribute.value[1],
                      attribute.value[2]};
    if (attribute.id != CUlaunchAttribute::clusterDimension ||
        llvm::is_contained(*launch.cluster, 0) ||
        launch.cluster != kernel.requiredCluster.value_or(*launch.cluster))
      return report(
          llvm::createStringError(kernel.name +
                                  ": the only launch attribute is a cluster "
                                  "size that the kernel allows"),
          CUDA_ERROR_INVALID_VALUE);
  }
  for (auto [index, parameter] : llvm::enumerate(kernel.parameters))
    std::memcpy(launch.parameters.data() + parameter.offset, parameters[index],
                parameter.size);
  for (const cubin::Relocation &place : kernel.handles) {
    size_t offset =
        place.offset - function->module->getCubin().target->bank0.parameters;
    uint32_t handle = function->references->lookup(place.symbol).handle;
    launch.parameters.resize(
        std::max(launch.parameters.size(), offset + sizeof(handle)),
        sim::poisonByte);
    std::memcpy(&launch.parameters[offset], &handle, sizeof(handle));
  }
  if (kernel.gridCountsClusters && kernel.requiredCluster)
    for (auto [blocks, size] : llvm::zip(launch.grid, *kernel.requiredCluster))
      blocks = llvm::SaturatingMultiply(blocks, size);

  sim::Options options;
  if (llvm::Error error = llvm::joinErrors(
          readOptions(options),
          validate(launch, *function->module->getCubin().target)))
    return report(std::move(error), CUDA_ERROR_INVALID_VALUE);
  const char *countsPath = std::getenv("PTXOPT_SIM_COUNTS");
  std::vector<uint64_t> counts(sass::instructionTable.size());
  options.counts = counts;
  if (llvm::Error fault = run(*function->module, launch, options))
    getContext().status = report(std::move(fault), CUDA_ERROR_LAUNCH_FAILED);
  recordActivity(launch, llvm::sum_of(counts));
  return countsPath ? report(appendCounts(countsPath, counts),
                             CUDA_ERROR_INVALID_VALUE)
                    : CUDA_SUCCESS;
}
