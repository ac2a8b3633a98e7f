//===- Lanes.h - Values and sets across the lanes of a warp -----*- C++ -*-===//

#ifndef PTXOPT_LIB_SIMULATOR_LANES_H
#define PTXOPT_LIB_SIMULATOR_LANES_H

#include <array>
#include <bit>
#include <cstdint>

namespace ptxopt::sim {

inline constexpr unsigned warpSize = 32;

using LaneMask = uint32_t;
inline constexpr LaneMask allLanes = ~LaneMask(0);

template <typename T>
using PerLane = std::array<T, warpSize>;
using Words = PerLane<uint32_t>;
using DoubleWords = PerLane<uint64_t>;
using LaneBytes = PerLane<std::array<uint8_t, 16>>;

inline bool contains(LaneMask lanes, unsigned lane) {
  return lanes >> lane & 1;
}
inline unsigned getFirstLane(LaneMask lanes) { return std::countr_zero(lanes); }

/// The members of a mask, for a range-based `for`.
struct EachLane {
  LaneMask rest;

  EachLane begin() const { return *this; }
  EachLane end() const { return {0}; }
  unsigned operator*() const { return getFirstLane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const EachLane &) const = default;
};

template <typename T = uint32_t, typename Function>
PerLane<T> mapLanes(Function function) {
  PerLane<T> result;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    result[lane] = function(lane);
  return result;
}

template <typename T>
PerLane<T> broadcast(T value) {
  return mapLanes<T>([&](unsigned) { return value; });
}

template <typename Function>
LaneMask findLanes(Function test) {
  LaneMask result = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    result |= LaneMask(bool(test(lane))) << lane;
  return result;
}

} // namespace ptxopt::sim

#endif // PTXOPT_LIB_SIMULATOR_LANES_H
