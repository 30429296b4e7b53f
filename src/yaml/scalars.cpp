#include "yaml/scalars.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace aclbench {
namespace {

constexpr std::string_view times_sign = "\xc3\x97";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// std::errc::invalid_argument unless the whole text is the number.
template <class Number>
std::errc parse_number(std::string_view text, Number& number) {
    text = trimmed(text);
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

int64_t parse_integer(const YamlNode& node, std::string_view text, std::string_view what, int64_t low, int64_t high) {
    int64_t number = 0;
    const std::errc error = parse_number(text, number);
    if (error == std::errc::invalid_argument) {
        node.fail(fmt::format("{} takes a whole number such as 3, or a range such as 1..4, but this is {}", what,
                              node.shown()));
    }
    if (error == std::errc::result_out_of_range ? text.find('-') != std::string_view::npos : number < low) {
        node.fail(fmt::format("{} must be at least {}, but this is {}", what, low, node.shown()));
    }
    if (error == std::errc::result_out_of_range || number > high) {
        node.fail(fmt::format("{} is too large for {}; the limit is {}", node.shown(), what, high));
    }
    return number;
}

}  // namespace

int64_t read_integer(const YamlNode& node, std::string_view what, int64_t low) {
    if (int64_t number = 0; parse_number(node.text, number) == std::errc::invalid_argument) {
        node.fail(fmt::format("{} takes one whole number, but this is {}", what, node.shown()));
    }
    return parse_integer(node, node.text, what, low, INT64_MAX);
}

IntegerRange read_range(const YamlNode& node, std::string_view what, int64_t low, int64_t high) {
    const std::string_view text = node.text;
    const size_t dots = text.find("..");
    const int64_t first = parse_integer(node, text.substr(0, dots), what, low, high);
    const int64_t last =
        dots == std::string_view::npos ? first : parse_integer(node, text.substr(dots + 2), what, low, high);
    if (last < first) {
        node.fail(fmt::format("the range {} of {} is empty; write {}..{}", node.shown(), what, last, first));
    }
    return {first, last};
}

double read_real(const YamlNode& node, std::string_view what) {
    double number = 0;
    if (parse_number(node.text, number) != std::errc() || !std::isfinite(number)) {
        node.fail(fmt::format("{} takes a finite number such as 0.5 or 1e-3, but this is {}", what, node.shown()));
    }
    return number == 0 ? 0.0 : number;  // Not -0.
}

bool read_boolean(const YamlNode& node, std::string_view what) {
    const std::string word = lowercase(node.text);
    const bool yes = word == "true" || word == "yes" || word == "on" || word == "1";
    if (!yes && word != "false" && word != "no" && word != "off" && word != "0") {
        node.fail(fmt::format("{} is true or false, but this is {}", what, node.shown()));
    }
    return yes;
}

const std::string& read_text(const YamlNode& node, std::string_view what) {
    if (!node.is(YamlNode::Kind::scalar)) {
        node.fail(fmt::format("{} takes text, but this is {}", what, node.shown()));
    }
    return node.text;
}

std::string read_word(const YamlNode& node, std::string_view what, const std::vector<std::string>& words) {
    std::optional<std::string> word = match_word(node, words);
    if (!word) {
        const bool several = node.text.find(',') != std::string::npos;
        node.fail(fmt::format("{} cannot be {}; {}", what, node.shown(),
                              several ? "several values go in [brackets]" : suggestion(node.text, words)));
    }
    return std::move(*word);
}

std::optional<std::string> match_word(const YamlNode& node, const std::vector<std::string>& words) {
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 11> synonyms{{
        {"average", "avg"},
        {"maximum", "max"},
        {"minimum", "min"},
        {"subtract", "sub"},
        {"multiply", "mul"},
        {"divide", "div"},
        {"identity", "none"},
        {"sameupper", "same"},
        {"channelsfirst", "nchw"},
        {"channelslast", "nhwc"},
        {"logical", "numpy"},
    }};
    if (words.empty()) {
        return std::nullopt;
    }
    const std::string typed = bare_word(node.text);
    const auto* synonym =
        std::find_if(synonyms.begin(), synonyms.end(), [&](const auto& pair) { return pair.first == typed; });
    for (const std::string& word : words) {
        if (bare_word(word) == typed || (synonym != synonyms.end() && word == synonym->second)) {
            return word;
        }
    }
    return std::nullopt;
}

bool is_tuple(const YamlNode& node) {
    return node.text.find_first_of("xX,(") != std::string::npos || node.text.find(times_sign) != std::string::npos;
}

std::vector<YamlNode> tuple_items(const YamlNode& node) {
    if (node.is(YamlNode::Kind::list)) {
        return node.items;
    }
    if (!is_tuple(node)) {
        return {node};
    }
    std::string_view text = trimmed(node.text);
    if (text.starts_with('(') && text.ends_with(')')) {
        text = trimmed(text.substr(1, text.size() - 2));
        text.remove_suffix(text.ends_with(',') ? 1 : 0);  // Python's (5,)
    }
    constexpr size_t most_items = 64;
    std::vector<YamlNode> items;
    while (items.size() < most_items) {
        const size_t sign = text.find(times_sign);
        const size_t end = std::min(text.find_first_of("xX,"), sign);
        YamlNode& item = items.emplace_back();
        item.kind = node.kind;
        item.text = trimmed(text.substr(0, end));
        item.origin = node.origin;
        item.line = node.line;
        if (item.text.find_first_of("0123456789") == std::string::npos) {
            break;
        }
        if (end == std::string_view::npos) {
            return items;
        }
        text.remove_prefix(end + (end == sign ? times_sign.size() : 1));
    }
    node.fail(fmt::format("cannot read {} as a few numbers; write them as [2, 3], 2x3 or (2, 3)", node.shown()));
}

std::vector<YamlNode> flat_items(const YamlNode& node) {
    if (!node.is(YamlNode::Kind::list)) {
        return {node};
    }
    std::vector<YamlNode> items;
    for (const YamlNode& item : node.items) {
        std::ranges::move(flat_items(item), std::back_inserter(items));
    }
    return items;
}

}  // namespace aclbench
