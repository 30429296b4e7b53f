#include "backend/manifest/literals.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace aclbench::manifest {
namespace {

template <class Number>
bool is_number(std::string text, Number& number) {
    text.erase(0, text.find_first_not_of(" +"));
    text.erase(text.find_last_not_of(' ') + 1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

Range literal_range(const YamlNode& node, std::string_view what) {
    const size_t dots = node.text.find("..");
    Range range;
    if (!is_number(node.text.substr(0, dots), range.first) ||
        !is_number(node.text.substr(dots == std::string::npos ? 0 : dots + 2), range.last) ||
        range.last < range.first) {
        node.fail(fmt::format("{} takes whole numbers such as 3 or 1..4, but this is {}", what, node.shown()));
    }
    return range;
}

int64_t literal_integer(const YamlNode& node, std::string_view what) {
    int64_t number = 0;
    if (!is_number(node.text, number)) {
        node.fail(fmt::format("{} takes a whole number, but this is {}", what, node.shown()));
    }
    return number;
}

double literal_real(const YamlNode& node, std::string_view what) {
    double number = 0;
    if (!is_number(node.text, number) || !std::isfinite(number)) {
        node.fail(fmt::format("{} takes a finite number, but this is {}", what, node.shown()));
    }
    return number;
}

bool literal_boolean(const YamlNode& node, std::string_view what) {
    const std::vector<std::string> spellings{"false", "true", "no", "yes", "off", "on", "0", "1"};
    const auto found = std::ranges::find(spellings, lowercase(node.text));
    if (found == spellings.end()) {
        node.fail(fmt::format("{} is true or false, but this is {}", what, node.shown()));
    }
    return (found - spellings.begin()) % 2 == 1;
}

const std::string& literal_text(const YamlNode& node, std::string_view what) {
    if (node.text.empty()) {
        node.fail(fmt::format("{} takes a name, but this is {}", what, node.shown()));
    }
    return node.text;
}

std::string literal_word(const YamlNode& node, std::string_view what, const std::vector<std::string>& words) {
    std::string word = lowercase(node.text);
    std::ranges::replace(word, '-', '_');
    if (std::ranges::count(words, word) == 0) {
        node.fail(fmt::format("{} cannot be {}; {}", what, node.shown(), suggestion(node.text, words)));
    }
    return word;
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

}  // namespace aclbench::manifest
