#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace aclbench {

bool is_utf8(std::string_view text);

struct Utf8Character {
    char32_t value = 0;
    size_t bytes = 0;
};

/// The character that a text starts with. A byte that starts none gives U+FFFD and a length of 1. `text` is not empty.
Utf8Character first_character(std::string_view text);

/// Text in UTF-8, UTF-16 or UTF-32, as UTF-8. The encoding is told from the first bytes, as section 5.2 of YAML 1.2
/// lays down. UTF-8 is passed on unchecked; broken text in the other encodings gives nothing.
std::optional<std::string> to_utf8(std::string_view bytes);

}  // namespace aclbench
