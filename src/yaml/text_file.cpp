#include "yaml/text_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/status.h"
#include "base/text.h"

namespace aclbench {

std::string read_text_file(const std::string& path) {
    constexpr size_t max_text_bytes = 16 << 20;
    std::ifstream file(path, std::ios::binary);
    std::string text;
    std::array<char, 1 << 16> block{};
    while (file.read(block.data(), block.size()).gcount() > 0) {
        text.append(block.data(), file.gcount());
        if (text.size() > max_text_bytes) {
            throw InputError(fmt::format("{}: the file is over the limit of {}", path, format_bytes(max_text_bytes)));
        }
    }
    if (!file.eof()) {
        throw InputError(fmt::format("{}: cannot read it: {}", path, std::strerror(errno)));
    }
    // A lone CR ends a line too. Read as anything else, it would let a first comment hide the whole file.
    if (text.find_first_of("\n\0", 0, 2) == std::string::npos) {
        std::replace(text.begin(), text.end(), '\r', '\n');
    }
    return text;
}

bool is_utf8(std::string_view text) {
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    for (size_t at = 0; at < text.size();) {
        const auto lead = static_cast<unsigned char>(text[at++]);
        const int length = std::countl_one(lead);
        if (length == 1 || length > 4) {
            return false;
        }
        char32_t point = lead & (0x7f >> length);
        for (int more = 1; more < length; ++more, ++at) {
            if (at == text.size() || (text[at] & 0xc0) != 0x80) {
                return false;
            }
            point = point << 6 | (text[at] & 0x3f);
        }
        if (point < smallest[length] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) {
            return false;
        }
    }
    return true;
}

}  // namespace aclbench
