#include "base/visible_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include <cstdint>
#include "base/unicode.h"

namespace aclbench {
namespace {

constexpr size_t longest_character_bytes = 4;

/// 0 for ASCII, 1 for a byte that continues a character, and otherwise the length of the character that it starts.
size_t leading_ones(char byte) {
    return std::countl_one(static_cast<unsigned char>(byte));
}

bool is_control(uint32_t value) {
    const bool steers_lines = (value >= 0x2028 && value <= 0x202e) || (value >= 0x2066 && value <= 0x2069);
    const bool barred_from_xml = value == 0xfffe || value == 0xffff;
    return value < 0x20 || (value >= 0x7f && value < 0xa0) || steers_lines || barred_from_xml;
}

}  // namespace

std::string visible_text(std::string_view text, Newlines newlines) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const Utf8Character point = first_character(text);
        if (point.bytes == 1 && point.value >= 0x80) {
            shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        } else if (!is_control(point.value) || (text[0] == '\n' && newlines == Newlines::keep)) {
            shown += text.substr(0, point.bytes);
        } else {
            // JSON may hold those from 0x7f unescaped, and means the same by this spelling of them.
            const uint32_t value = point.value;
            shown += value < 0x20 ? fmt::format("\\x{:02x}", value) : fmt::format("\\u{:04x}", value);
        }
        text.remove_prefix(point.bytes);
    }
    return shown;
}

size_t unfinished_character_bytes(std::string_view text) {
    for (size_t bytes = 1; bytes < longest_character_bytes && bytes <= text.size(); ++bytes) {
        if (const size_t ones = leading_ones(text[text.size() - bytes]); ones != 1) {
            return ones > bytes ? bytes : 0;
        }
    }
    return 0;
}

}  // namespace aclbench
