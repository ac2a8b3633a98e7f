//===- Texture.h - Texture and surface objects ------------------*- C++ -*-===//

#ifndef PTXOPT_SIMULATOR_TEXTURE_H
#define PTXOPT_SIMULATOR_TEXTURE_H

#include <array>
#include <cstdint>

namespace ptxopt::sim {

/// Texels in global memory, with a single level of detail.
struct Image {
  enum class Channel : uint8_t { Unsigned, Signed, Float };

  unsigned getTexelBytes() const { return numChannels * channelBytes; }
  uint64_t getRowAddress(uint32_t y, uint32_t z) const {
    return address + (uint64_t(z) * size[1] + y) * rowBytes;
  }

  uint64_t address = 0;
  /// Layers and the faces of cubes count as depth.
  std::array<uint32_t, 3> size = {1, 1, 1};
  uint64_t rowBytes = 0;
  Channel channel = Channel::Unsigned;
  unsigned channelBytes = 0;
  unsigned numChannels = 0;
};

/// An image and how to sample it. A surface uses the image alone.
struct Texture {
  /// In the order of the Driver API.
  enum class Edge : uint8_t { Wrap, Clamp, Mirror, Border };

  Image image;
  std::array<Edge, 3> edges = {Edge::Border, Edge::Border, Edge::Border};
  std::array<float, 4> borderColor = {};
  bool interpolates = false;
  bool hasNormalizedCoordinates = false;
  /// Otherwise narrow integers read as fractions of their largest value.
  bool readsIntegers = true;
};

} // namespace ptxopt::sim

#endif // PTXOPT_SIMULATOR_TEXTURE_H
