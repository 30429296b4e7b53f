#pragma once

#include <string>
#include <string_view>

namespace aclbench {

enum class Newlines { spell_out, keep };

/// Spells out control characters, the marks that reverse the direction of text, and bytes that are not UTF-8.
std::string visible_text(std::string_view text, Newlines newlines = Newlines::spell_out);

/// How many bytes at the end of `text` start a UTF-8 character that is not finished.
size_t unfinished_character_bytes(std::string_view text);

}  // namespace aclbench
