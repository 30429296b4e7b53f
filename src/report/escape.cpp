#include "report/escape.h"

#include <fmt/core.h>

#include <cctype>

namespace aclbench {
namespace {

struct CodePoint {
    uint32_t value = 0;
    size_t bytes = 0;
};

/// The character that `text` starts with, if it would act rather than show; otherwise 0 bytes.
CodePoint leading_control(std::string_view text) {
    const auto byte = [text](size_t index) -> uint32_t {
        return index < text.size() ? static_cast<unsigned char>(text[index]) : 0;
    };
    if (byte(0) < 0x20 || byte(0) == 0x7f) {
        return {byte(0), 1};
    }
    if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) < 0xa0) {
        return {byte(1), 2};
    }
    if (byte(0) >> 4 != 0xe) {
        return {};
    }
    const uint32_t value = (byte(0) & 0xf) << 12 | (byte(1) & 0x3f) << 6 | (byte(2) & 0x3f);
    const bool steers_lines = (value >= 0x2028 && value <= 0x202e) || (value >= 0x2066 && value <= 0x2069);
    const bool barred_from_xml = value >= 0xfffe;
    return steers_lines || barred_from_xml ? CodePoint{value, 3} : CodePoint{};
}

std::string spell_out_controls(std::string_view text, bool keep_newlines) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const CodePoint control = leading_control(text);
        if (control.bytes == 0 || (keep_newlines && control.value == '\n')) {
            shown += text[0];
            text.remove_prefix(1);
        } else {
            shown +=
                control.bytes == 1 ? fmt::format("\\x{:02x}", control.value) : fmt::format("\\u{:04x}", control.value);
            text.remove_prefix(control.bytes);
        }
    }
    return shown;
}

/// Whether the character at `index` could open markup or a link where it stands.
bool acts_in_markdown(std::string_view text, size_t index) {
    const auto in_word = [text](size_t at) {
        return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    switch (text[index]) {
        case '_':
            return !in_word(index - 1) || !in_word(index + 1);
        case ':':
            return index + 1 < text.size() && text[index + 1] != ' ';
        case '.':
            return text.substr(0, index).ends_with("www");
        default:
            return std::string_view("\\`*[]|~$#").find(text[index]) != std::string_view::npos;
    }
}

}  // namespace

std::string visible_text(std::string_view text) {
    return spell_out_controls(text, false);
}

std::string markdown_text(std::string_view text) {
    const std::string shown = visible_text(text);
    std::string escaped;
    for (size_t index = 0; index < shown.size(); ++index) {
        const char letter = shown[index];
        if (letter == '<' || letter == '&') {
            escaped += letter == '<' ? "&lt;" : "&amp;";
        } else if (letter == '@') {
            escaped += "@&#8203;";  // A backslash would not stop a pull request from notifying that name.
        } else {
            escaped.append(acts_in_markdown(shown, index) ? "\\" : "").append(1, letter);
        }
    }
    return escaped;
}

std::string xml_text(std::string_view text) {
    std::string escaped;
    escaped.reserve(text.size());
    for (const char letter : spell_out_controls(text, true)) {
        if (letter == '<' || letter == '>' || letter == '&' || letter == '"' || letter == '\n') {
            escaped += "&#" + std::to_string(static_cast<int>(letter)) + ';';
        } else {
            escaped += letter;
        }
    }
    return escaped;
}

std::string csv_text(std::string_view text) {
    std::string shown = spell_out_controls(text, true);
    const size_t first = shown.find_first_not_of(" \n");
    if (first != std::string::npos && std::string_view("=+-@").find(shown[first]) != std::string_view::npos) {
        shown.insert(0, "'");
    }
    if (shown.find_first_of(",;\"\n") == std::string::npos) {
        return shown;
    }
    std::string quoted = "\"";
    for (const char letter : shown) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
}

}  // namespace aclbench
