#include "report/escape.h"

#include <fmt/core.h>

#include <cctype>

namespace aclbench {
namespace {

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

/// A spreadsheet would drop its leading zeros, round it to 15 digits, or take its `e` for an exponent.
bool reads_as_number(const std::string& text) {
    char* end = nullptr;
    std::strtod(text.c_str(), &end);
    return *end == '\0' && text.find_first_not_of("0123456789.eE+- ") == std::string::npos;
}

}  // namespace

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
    for (const char letter : visible_text(text, Newlines::keep)) {
        if (letter == '<' || letter == '>' || letter == '&' || letter == '"' || letter == '\n') {
            escaped += "&#" + std::to_string(static_cast<int>(letter)) + ';';
        } else {
            escaped += letter;
        }
    }
    return escaped;
}

std::string csv_text(std::string_view text) {
    std::string shown = visible_text(text, Newlines::keep);
    const size_t first = shown.find_first_not_of(" \n");
    if (first != std::string::npos &&
        (std::string_view("=+-@").find(shown[first]) != std::string_view::npos || reads_as_number(shown))) {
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
