#include "base/visible_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace aclbench {
namespace {

constexpr size_t longest_character_bytes = 4;

/// 0 for ASCII, 1 for a byte that continues a character, and otherwise the length of the character that it starts.
size_t leading_ones(char byte) {
    return std::countl_one(static_cast<unsigned char>(byte));
}

struct CodePoint {
    uint32_t value = 0;
    size_t bytes = 0;
};

/// It has 0 bytes if `text` does not start with a whole character.
CodePoint first_code_point(std::string_view text) {
    const size_t ones = leading_ones(text[0]);
    if (ones == 1 || ones > std::min(longest_character_bytes, text.size())) {
        return {};
    }
    CodePoint point{static_cast<unsigned char>(text[0]) & (0x7fU >> ones), 1};
    for (; point.bytes < ones; ++point.bytes) {
        if (leading_ones(text[point.bytes]) != 1) {
            return {};
        }
        point.value = point.value << 6 | (static_cast<unsigned char>(text[point.bytes]) & 0x3fU);
    }
    return point;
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
        const CodePoint point = first_code_point(text);
        if (point.bytes == 0) {
            shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        } else if (!is_control(point.value) || (text[0] == '\n' && newlines == Newlines::keep)) {
            shown += text.substr(0, point.bytes);
        } else {
            // JSON may hold those from 0x7f unescaped, and means the same by this spelling of them.
            shown += point.value < 0x20 ? fmt::format("\\x{:02x}", point.value) : fmt::format("\\u{:04x}", point.value);
        }
        text.remove_prefix(std::max<size_t>(point.bytes, 1));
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
