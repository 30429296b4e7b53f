#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace aclbench {

/// A YAML node that knows where it was written. Aliases and `<<` are already expanded, and no key repeats.
struct YamlNode {
    enum class Kind { null, scalar, list, mapping };

    Kind kind = Kind::null;
    /// A scalar, untyped.
    std::string text;
    bool quoted = false;
    /// It was written `! text`, of which YAML keeps only the text.
    bool lost_its_bang = false;
    /// Whether an alias repeats it.
    bool aliased = false;
    /// The number of the anchor that was written on it, or 0.
    int anchor = 0;
    /// A list's items or a mapping's values.
    std::vector<YamlNode> items;
    /// A mapping's keys, as scalars, one for each item.
    std::vector<YamlNode> keys;

    /// A file's path, or an option such as `--case`.
    std::shared_ptr<const std::string> origin;
    /// Counted from 1.
    int line = 0;

    bool is(Kind wanted) const { return kind == wanted; }
    /// For messages: "'text'", "a list", "a mapping" or "nothing".
    std::string shown() const;
    /// Null if this is no mapping or lacks the key.
    const YamlNode* find(std::string_view key) const;
    /// "file:line".
    std::string location() const;
    /// Throws InputError: "file:line: message".
    [[noreturn]] void fail(const std::string& message) const;
    /// Fails, with a suggestion, unless this is a mapping whose keys are all `known`. `what` names it: "a launch".
    void expect_keys(const std::vector<std::string>& known, std::string_view what) const;
    /// Removes the keys that are only there to hold anchors: those whose values aliases repeat, unless they are `known`
    /// or look like a slip for one that is, and those with any anchor whose names start with `x-` or `.`.
    void drop_anchor_holders(const std::vector<std::string>& known);
};

/// What to write in place of an unknown key.
std::string key_advice(const std::string& typed, const std::vector<std::string>& known);

/// Every document of a text that is not empty, within the limits on size, depth and aliases. Throws InputError.
std::vector<YamlNode> parse_yaml(const std::string& text, const std::string& origin);
std::vector<YamlNode> load_yaml(const std::string& path);

}  // namespace aclbench
