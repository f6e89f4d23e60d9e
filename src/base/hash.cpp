#include "base/hash.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace vkb {
namespace {

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

Hasher& Hasher::add(std::string_view piece) {
  digests_ += digest(piece);
  return *this;
}

std::string Hasher::hex() const { return digest(digests_); }

}  // namespace vkb
