#pragma once

#include <cstdint>
#include <string_view>

namespace aclbench {

/// The finalizer of SplitMix64: each input bit affects each output bit.
constexpr uint64_t mix64(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
    return bits ^ (bits >> 31);
}

/// 64-bit FNV-1a. Case ids are made with it, so it can never change.
constexpr uint64_t hash_bytes(std::string_view bytes, uint64_t hash = 0xcbf29ce484222325ULL) {
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3ULL;
    }
    return hash;
}

constexpr uint64_t hash_combine(uint64_t first, uint64_t second) {
    return mix64(mix64(first + 0x9e3779b97f4a7c15ULL) ^ second);
}

}  // namespace aclbench
