#include "yaml/source_text.h"

#include <algorithm>
#include <charconv>

#include "base/status.h"
#include "yaml/text_file.h"

namespace aclbench {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// From `position` to the end of its line.
std::string_view rest_of_line(std::string_view text, size_t position) {
    text.remove_prefix(std::min(position, text.size()));
    return text.substr(0, text.find('\n'));
}

/// The parser places a scalar at its anchor or tag, which blanks and comments may follow.
size_t skip_properties(std::string_view text, size_t position) {
    while (position < text.size() && std::string_view("&!#").find(text[position]) != nowhere) {
        position =
            text.find_first_not_of(" \t\n", text.find_first_of(text[position] == '#' ? "\n" : " \t\n", position));
    }
    return position;
}

size_t closing_quote(std::string_view text, size_t opening) {
    const char quote = text[opening];
    for (size_t at = opening + 1; at < text.size(); ++at) {
        if (quote == '"' ? text[at] == '\\' : text.substr(at, 2) == "''") {
            ++at;
        } else if (text[at] == quote) {
            return at;
        }
    }
    return nowhere;
}

/// Whether a line, without its indentation, starts as an item, a key or a comment does.
bool looks_like_entry(std::string_view line) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    return word == "-" || word.ends_with(':') || word.starts_with('{') || word.starts_with('#');
}

/// The code unit of the escape `\uXXXX` that a text starts with, or 0.
unsigned escaped_unit(std::string_view text) {
    unsigned unit = 0;
    const bool whole = text.size() >= 6 && text.starts_with("\\u") &&
                       std::from_chars(&text[2], text.data() + 6, unit, 16).ptr == text.data() + 6;
    return whole ? unit : 0;
}

}  // namespace

void YamlSource::fail(size_t position, const std::string& message) const {
    throw InputError(fmt::format("{}:{}: {}", origin_, line_at(text_, position), message));
}

void YamlSource::check_characters() const {
    const auto control =
        std::ranges::find_if(text_, [](unsigned char byte) { return byte < ' ' && byte != '\t' && byte != '\n'; });
    if (control != text_.end()) {
        fail(control - text_.begin(),
             fmt::format("this line has the control character U+{:04X}, which YAML does not allow; delete it",
                         static_cast<int>(*control)));
    }
}

void YamlSource::check_quotes(size_t position) {
    const size_t opening = skip_properties(text_, position);
    if (opening >= text_.size() || (text_[opening] != '"' && text_[opening] != '\'')) {
        return;
    }
    const size_t closing = closing_quote(text_, opening);
    if (closing == nowhere) {
        fail(opening, fmt::format("the quote {} that opens on this line is never closed", text_[opening]));
    }
    quotes_[opening] = closing;

    const std::string_view inside = text_.substr(opening, closing - opening);
    if (inside.find('\n') == nowhere) {
        return;
    }
    // YAML wants further lines indented past the key or the dash. The parser does not, so a quote that was left open
    // runs on to the next one, which may be an apostrophe.
    const size_t line_start = text_.rfind('\n', opening) + 1;
    const size_t first_word = text_.find_first_not_of(" \t-", line_start);
    const size_t least_indent = first_word - line_start + (first_word < opening ? 1 : 0);
    for (size_t end = inside.find('\n'); end != nowhere; end = inside.find('\n', end + 1)) {
        const std::string_view line = rest_of_line(text_, opening + end + 1);
        if (const size_t indent = line.find_first_not_of(" \t");
            indent < least_indent && looks_like_entry(line.substr(indent))) {
            fail(opening, fmt::format("the quote {} that opens on this line is not closed before line {}; close it, or "
                                      "indent the lines that belong to the text",
                                      text_[opening], line_at(text_, opening + end + 1)));
        }
    }
}

void YamlSource::check_item(size_t position, std::string_view item) const {
    const size_t start = skip_properties(text_, position);
    std::string_view first = rest_of_line(text_, start);
    first = first.substr(0, first.find_last_not_of(" \t") + 1);
    if (item.size() > first.size() && item.starts_with(first) && item.substr(first.size() + 1).starts_with("- ")) {
        fail(text_.find('-', start + first.size()),
             "this '-' is indented more than the one above, which joins the two items; align them, or put the whole "
             "text in quotes");
    }
}

bool YamlSource::is_quoted(size_t position) const {
    const auto after = quotes_.upper_bound(position);
    return after != quotes_.begin() && position < std::prev(after)->second;
}

void YamlSource::check_unquoted(size_t end) const {
    for (size_t at = 0; at < std::min(end, text_.size()); ++at) {
        const std::string_view rest = text_.substr(at);
        // The parser skips a directive that it does not know, and starts another document after it.
        if (rest[0] == '%' && (at == 0 || text_[at - 1] == '\n') && !rest.starts_with("%YAML ") &&
            !rest.starts_with("%TAG ") && !is_quoted(at)) {
            fail(at, "YAML skips a line that starts with '%'; a comment starts with '#'");
        }
        // Some editors end a line at these, and YAML 1.2 does not, so a comment would hide what follows.
        if (static_cast<unsigned char>(rest[0]) >= 0xc2 &&
            (rest.starts_with("\xc2\x85") || rest.starts_with("\xe2\x80\xa8") || rest.starts_with("\xe2\x80\xa9")) &&
            !is_quoted(at)) {
            fail(at, fmt::format("this line has the line separator U+{:04X}; type a plain line end in its place",
                                 static_cast<unsigned>(first_character(rest).value)));
        }
    }
}

std::string YamlSource::with_escapes_hidden(std::string text) {
    for (size_t at = text.find('\\'); at != nowhere; at = text.find('\\', at + 1)) {
        const std::string_view rest = std::string_view(text).substr(at);
        if (escaped_unit(rest) >> 11 == 0xd800 >> 11 || rest.starts_with("\\N") || rest.starts_with("\\_")) {
            text[at] = '/';  // After another backslash, this too makes a valid escape.
        }
    }
    return text;
}

std::string YamlSource::with_escapes_respelt(std::string_view original) const {
    std::string text;
    size_t at = 0;
    for (const auto& [opening, closing] : quotes_) {
        if (original[opening] != '"' || opening < at) {
            continue;
        }
        text += original.substr(at, opening - at);
        for (at = opening; at < closing;) {
            const std::string_view rest = original.substr(at, closing - at);
            const unsigned high = escaped_unit(rest);
            const unsigned low = high >> 10 == 0xd800 >> 10 ? escaped_unit(rest.substr(6)) : 0;
            if (low >> 10 == 0xdc00 >> 10) {
                text += fmt::format("\\U{:08x}", 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)));
                at += 12;
                continue;
            }
            const std::string_view piece = rest.substr(0, rest[0] == '\\' ? 2 : 1);
            text += piece == "\\N" ? "\\x85" : piece == "\\_" ? "\\xa0" : piece;
            at += piece.size();
        }
    }
    return text += original.substr(at);
}

}  // namespace aclbench
