//===- Textures.cpp - The driver's arrays, textures and surfaces ----------===//

#include "Context.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

using namespace ptxopt::sim;

// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
struct CUarray_st : Image {};

/// An image with no address yet; nothing if the format is unknown.
static std::optional<Image> describe(CUarray_format format,
                                     unsigned numChannels,
                                     std::array<size_t, 3> size) {
  constexpr unsigned isSigned = 8, half = 0x10, single = 0x20,
                     maxSize = 1 << 28;
  // Integers of 8, 16 and 32 bits count from 1, or from 8 if they are signed.
  unsigned step = format - (format & isSigned ? isSigned : 1);
  bool isFloat = format == half || format == single;
  if ((!isFloat && step > 2) ||
      !llvm::is_contained({1U, 2U, 4U}, numChannels) ||
      *llvm::max_element(size) > maxSize || size[0] == 0)
    return std::nullopt;
  Image image;
  image.channel = isFloat             ? Image::Channel::Float
                  : format & isSigned ? Image::Channel::Signed
                                      : Image::Channel::Unsigned;
  image.channelBytes = isFloat ? format / 8 : 1 << step;
  image.numChannels = numChannels;
  llvm::transform(size, image.size.begin(),
                  [](size_t count) { return std::max<size_t>(count, 1); });
  image.rowBytes = size[0] * image.getTexelBytes();
  return image;
}

static std::optional<Image> describe(const CUDA_RESOURCE_DESC &resource) {
  if (resource.type == CU_RESOURCE_TYPE_ARRAY)
    return *resource.array;
  const auto &memory = resource.memory;
  std::optional<Image> image;
  if (resource.type == CU_RESOURCE_TYPE_PITCH2D) {
    if ((image = describe(memory.format, memory.numChannels,
                          {memory.width, memory.height})))
      image->rowBytes = memory.pitch;
  } else if (resource.type == CU_RESOURCE_TYPE_LINEAR) {
    if ((image = describe(memory.format, memory.numChannels, {1})))
      image = describe(memory.format, memory.numChannels,
                       {memory.width / image->rowBytes});
  }
  if (image)
    image->address = memory.address;
  return image;
}

CUresult cuArray3DCreate_v2(CUarray *array,
                            const CUDA_ARRAY3D_DESCRIPTOR *shape) {
  std::optional<Image> image =
      describe(shape->format, shape->numChannels,
               {shape->width, shape->height, shape->depth});
  if (!image)
    return CUDA_ERROR_INVALID_VALUE;
  image->address = getContext().memory.allocate(llvm::SaturatingMultiply(
      image->rowBytes, uint64_t(image->size[1]) * image->size[2]));
  if (!image->address)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *array = new CUarray_st{*image};
  return CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray array) {
  getContext().memory.release(array->address);
  delete array;
  return CUDA_SUCCESS;
}

static void *findRow(const CUDA_MEMCPY3D::Side &side, size_t y, size_t z,
                     size_t bytes) {
  y += side.y;
  z += side.z;
  if (side.type == CU_MEMORYTYPE_ARRAY)
    return getContext().memory.find(side.array->getRowAddress(y, z) + side.x,
                                    bytes);
  size_t offset = (z * side.height + y) * side.pitch + side.x;
  if (side.type == CU_MEMORYTYPE_HOST)
    return static_cast<char *>(side.host) + offset;
  return getContext().memory.find(side.device + offset, bytes);
}

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D *copy) {
  for (size_t z = 0; z < copy->depth; ++z)
    for (size_t y = 0; y < copy->height; ++y) {
      void *source = findRow(copy->source, y, z, copy->bytes);
      void *target = findRow(copy->target, y, z, copy->bytes);
      if (!source || !target)
        return CUDA_ERROR_INVALID_VALUE;
      std::memmove(target, source, copy->bytes);
    }
  return CUDA_SUCCESS;
}

CUresult cuSurfObjectCreate(uint64_t *object,
                            const CUDA_RESOURCE_DESC *resource) {
  std::optional<Image> image = describe(*resource);
  if (image) {
    getContext().textures.push_back({*image});
    *object = getContext().textures.size();
  }
  return check(image.has_value());
}

CUresult cuTexObjectCreate(uint64_t *object, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampler, const void *view) {
  if (view || cuSurfObjectCreate(object, resource) != CUDA_SUCCESS)
    return CUDA_ERROR_INVALID_VALUE;
  Texture &texture = getContext().textures.back();
  texture.readsIntegers = sampler->flags & CU_TRSF_READ_AS_INTEGER;
  if (resource->type == CU_RESOURCE_TYPE_LINEAR)
    return CUDA_SUCCESS;
  for (auto [edge, mode] : llvm::zip(texture.edges, sampler->addressModes))
    edge = Texture::Edge(mode);
  llvm::copy(sampler->borderColor, texture.borderColor.begin());
  texture.interpolates = sampler->filterMode;
  texture.hasNormalizedCoordinates =
      sampler->flags & CU_TRSF_NORMALIZED_COORDINATES;
  return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(uint64_t object) {
  std::vector<Texture> &textures = getContext().textures;
  return check(object - 1 < textures.size() &&
               std::exchange(textures[object - 1], {}).image.address);
}

CUresult cuSurfObjectDestroy(uint64_t object) {
  return cuTexObjectDestroy(object);
}

static Texture &getTexture(CUtexref reference) {
  return getContext().textures[reference->handle - 1];
}

CUresult cuTexRefSetArray(CUtexref reference, CUarray array, unsigned flags) {
  getTexture(reference).image = *array;
  return CUDA_SUCCESS;
}

CUresult cuSurfRefSetArray(CUsurfref reference, CUarray array, unsigned flags) {
  return cuTexRefSetArray(reference, array, flags);
}

CUresult cuTexRefSetAddressMode(CUtexref reference, int axis, unsigned mode) {
  auto &edges = getTexture(reference).edges;
  if (unsigned(axis) >= edges.size())
    return CUDA_ERROR_INVALID_VALUE;
  edges[axis] = Texture::Edge(mode);
  return CUDA_SUCCESS;
}

CUresult cuTexRefSetFilterMode(CUtexref reference, unsigned mode) {
  getTexture(reference).interpolates = mode;
  return CUDA_SUCCESS;
}

CUresult cuTexRefSetFlags(CUtexref reference, unsigned flags) {
  Texture &texture = getTexture(reference);
  texture.readsIntegers = flags & CU_TRSF_READ_AS_INTEGER;
  texture.hasNormalizedCoordinates = flags & CU_TRSF_NORMALIZED_COORDINATES;
  return CUDA_SUCCESS;
}
