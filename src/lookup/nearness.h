#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

// How far a shape lies from a tuned one. An exported header has the same rules, in table/header_runtime.inc.
namespace vkb::lookup {

inline constexpr int32_t kOctave = 32768;

// The same on every machine. A float's bits are a logarithm that is straight between powers of two; the parabola bends
// it to within 0.01 octave, so that 12 lies nearer to 16 than to 8.
inline int32_t logarithm(int64_t size) {
  const int32_t straight = std::bit_cast<int32_t>(static_cast<float>(std::max<int64_t>(size, 1))) >> 8;
  const int32_t fraction = straight & (kOctave - 1);
  return straight + (fraction * (kOctave - fraction) >> 15) * 11 / 32;
}

// For growing from a size of 1: a winner for one column is often built for having no second.
inline constexpr int32_t kBeyondOne = 9 * kOctave / 2;

// As much again if that growth starts no workgroup: each then does the further columns in turn.
inline int32_t looping(int64_t workgroups, int64_t workgroups_at_one) {
  return workgroups == workgroups_at_one ? kBeyondOne : 0;
}

// A winner's count of workgroups suits the GPU. More of them spill into another wave or a part-empty tile, which costs
// more than the idle cores that fewer leave. A small change is free, so that a search can stop at a close entry.
inline int32_t regrouping(int64_t workgroups, int64_t tuned_workgroups) {
  const int32_t growth = logarithm(workgroups) - logarithm(tuned_workgroups);
  return std::max(0, std::max(6 * growth, -3 * growth) - kOctave);
}

}  // namespace vkb::lookup
