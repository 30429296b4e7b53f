#include "sweep/pattern.h"

#include <algorithm>
#include <exception>
#include <filesystem>

#include "sweep/key_reader.h"

namespace aclbench {

std::vector<OperatorPattern> read_pattern(const YamlNode& node, const Operators& ops, const Catalogue& catalogue,
                                          const std::string& folder) {
    if (!node.is(YamlNode::Kind::mapping) || node.keys.empty()) {
        node.fail("cases are selected by a mapping of one key or more, such as {dtype: f16}");
    }
    const Operators named = node.find("op") != nullptr ? read_operators(*node.find("op"), catalogue) : ops;
    for (const YamlNode& key : node.keys) {
        expect_key(key, named, {"op"});
    }
    std::vector<OperatorPattern> patterns;
    std::exception_ptr first_error;
    for (const Operator* op : named) {
        const auto applies = [&](const YamlNode& key) { return key.text == "op" || find_key(*op, key.text); };
        if (!std::all_of(node.keys.begin(), node.keys.end(), applies)) {
            continue;
        }
        try {
            const KeyReader reader{.op = *op, .folder = folder, .for_pattern = true};
            OperatorPattern pattern{op, {}};
            for (size_t index = 0; index < node.keys.size(); ++index) {
                if (const Key* key = find_key(*op, node.keys[index].text)) {
                    pattern.conditions.push_back({key, reader.read(*key, node.items[index])});
                }
            }
            patterns.push_back(std::move(pattern));
        } catch (const InputError&) {
            // Operators may share a key's name and not its words, so this only counts if none can read the value.
            first_error = first_error ? first_error : std::current_exception();
        }
    }
    if (patterns.empty() && first_error) {
        std::rethrow_exception(first_error);
    }
    if (patterns.empty()) {
        node.fail("no one operator has all of these keys, so they match no case");
    }
    return patterns;
}

bool holds_as_written(const KeyChoices& condition, const Value& keys) {
    const Key& key = *condition.key;
    const Value* given = keys.find(key.name);
    return condition.values.contains(given != nullptr ? *given : full_form(key, key.fallback)) ||
           (key.kind == KeyKind::permutation && condition.values.contains("all"));
}

std::string folder_of(const std::string& path) {
    // A pipe, such as /dev/stdin, has no folder of its own.
    std::error_code error;
    return std::filesystem::is_regular_file(path, error) && !path.starts_with("/dev/")
               ? std::filesystem::path(path).parent_path().string()
               : "";
}

}  // namespace aclbench
