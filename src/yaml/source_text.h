#pragma once

#include <map>
#include <string>
#include <string_view>

namespace aclbench {

/// The text that yaml-cpp is parsing. That parser skips or swallows some text without a word, so what it reports is
/// held against the text. Positions count bytes, and every `check` throws InputError.
class YamlSource {
public:
    /// Both must outlive it. The text has plain lines.
    YamlSource(std::string_view text, const std::string& origin) : text_(text), origin_(origin) {}

    /// The parser takes some control characters for the end of the text, and others for escapes.
    void check_characters() const;
    /// A quoted scalar must be closed, and must not run over lines that were meant as entries. `position` is that of
    /// any scalar that is not plain.
    void check_quotes(size_t position);
    /// A plain item of a list must not have taken in a further item that is indented too far.
    void check_item(size_t position, std::string_view item) const;
    /// Once the scalars before `end` have been seen: nothing between them may hide a line.
    void check_unquoted(size_t end) const;

    bool has_bang_at(size_t position) const { return position < text_.size() && text_[position] == '!'; }

    /// yaml-cpp refuses JSON's surrogate pairs, and gives broken UTF-8 for `\N` and `\_`. This is the text with what
    /// may be such an escape made harmless, and with every position unchanged. Parsing it shows where the quotes are.
    static std::string with_escapes_hidden(std::string text);
    /// `original` with those escapes in another spelling, within the double quotes that were seen in this text.
    std::string with_escapes_respelt(std::string_view original) const;

private:
    [[noreturn]] void fail(size_t position, const std::string& message) const;
    bool is_quoted(size_t position) const;

    std::string_view text_;
    const std::string& origin_;
    /// From each opening quote to the closing one.
    std::map<size_t, size_t> quotes_;
};

}  // namespace aclbench
