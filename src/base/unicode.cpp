#include "base/unicode.h"

#include <utf8.h>

namespace aclbench {
namespace {

/// The whole code units of a text.
template <class Unit>
std::basic_string<Unit> code_units(std::string_view bytes, bool big_endian) {
    std::basic_string<Unit> units(bytes.size() / sizeof(Unit), 0);
    for (size_t index = 0; index < units.size() * sizeof(Unit); ++index) {
        const size_t place = big_endian ? sizeof(Unit) - 1 - index % sizeof(Unit) : index % sizeof(Unit);
        units[index / sizeof(Unit)] |=
            static_cast<Unit>(uint32_t{static_cast<unsigned char>(bytes[index])} << 8 * place);
    }
    return units;
}

/// Text in a wide encoding starts with a byte-order mark or an ASCII character.
template <class Unit>
bool starts_as(std::string_view bytes, bool big_endian) {
    const std::basic_string<Unit> first = code_units<Unit>(bytes.substr(0, sizeof(Unit)), big_endian);
    return bytes.size() % sizeof(Unit) == 0 && !first.empty() && (first[0] == 0xfeff || first[0] < 0x80);
}

}  // namespace

bool is_utf8(std::string_view text) {
    return utf8::is_valid(text.begin(), text.end());
}

Utf8Character first_character(std::string_view text) {
    try {
        auto next = text.begin();
        const char32_t value = utf8::next(next, text.end());
        return {value, static_cast<size_t>(next - text.begin())};
    } catch (const utf8::exception&) {
        return {0xfffd, 1};
    }
}

std::optional<std::string> to_utf8(std::string_view bytes) {
    try {
        for (const bool big_endian : {false, true}) {
            if (starts_as<char32_t>(bytes, big_endian)) {
                return utf8::utf32to8(code_units<char32_t>(bytes, big_endian));
            }
            if (starts_as<char16_t>(bytes, big_endian)) {
                return utf8::utf16to8(code_units<char16_t>(bytes, big_endian));
            }
        }
    } catch (const utf8::exception&) {
        return std::nullopt;
    }
    return std::string(bytes);
}

}  // namespace aclbench
