#include "yaml/tree.h"

#include <algorithm>

#include "base/spelling.h"
#include "base/status.h"
#include "base/text.h"

namespace aclbench {
namespace {

bool holds_anchor(const YamlNode& node) {
    return node.anchor != 0 || std::any_of(node.items.begin(), node.items.end(), holds_anchor);
}

bool is_read_through_aliases(const YamlNode& node) {
    return node.aliased ||
           (!node.items.empty() && std::all_of(node.items.begin(), node.items.end(), is_read_through_aliases));
}

}  // namespace

std::string YamlNode::shown() const {
    constexpr size_t longest = 60;
    switch (kind) {
        case Kind::scalar:
            return fmt::format("'{}{}'", text.substr(0, longest), text.size() > longest ? "..." : "");
        case Kind::list:
            return "a list";
        case Kind::mapping:
            return "a mapping";
        case Kind::null:
            break;
    }
    return "nothing";
}

const YamlNode* YamlNode::find(std::string_view key) const {
    for (size_t index = 0; index < keys.size(); ++index) {
        if (keys[index].text == key) {
            return &items[index];
        }
    }
    return nullptr;
}

std::string YamlNode::location() const {
    return fmt::format("{}:{}", origin ? *origin : "", line);
}

void YamlNode::fail(const std::string& message) const {
    throw InputError(fmt::format("{}: {}", location(), message));
}

void YamlNode::expect_keys(const std::vector<std::string>& known, std::string_view what) const {
    if (kind != Kind::mapping) {
        fail(fmt::format("{} is a mapping with keys such as {}, but this is {}", what, join(known), shown()));
    }
    for (const YamlNode& key : keys) {
        if (std::find(known.begin(), known.end(), key.text) == known.end()) {
            key.fail(fmt::format("{} has no key {}; {}", what, key.shown(), key_advice(key.text, known)));
        }
    }
}

void YamlNode::drop_anchor_holders(const std::vector<std::string>& known) {
    for (auto index = std::ssize(keys); index-- > 0;) {
        const std::string& name = keys[index].text;
        if (name.starts_with("x-") || name.starts_with('.')
                ? holds_anchor(items[index])
                : is_read_through_aliases(items[index]) && nearest_word(name, known) == nullptr) {
            keys.erase(keys.begin() + index);
            items.erase(items.begin() + index);
        }
    }
}

std::string key_advice(const std::string& typed, const std::vector<std::string>& known) {
    return typed.find_first_of(":=") != std::string::npos               ? "write 'key: value', with a colon and a space"
           : typed.find_first_not_of("0123456789") == std::string::npos ? "several numbers go in [brackets]"
                                                                        : suggestion(typed, known);
}

}  // namespace aclbench
