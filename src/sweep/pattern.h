#pragma once

#include <string>
#include <vector>

#include "sweep/choices.h"
#include "sweep/keys.h"

namespace aclbench {

/// A key with the values that it may take.
struct KeyChoices {
    const Key* key;
    Choices values;
};

/// An entry of `exclude` or a known failure's `match`, as one operator reads it.
struct OperatorPattern {
    const Operator* op;
    std::vector<KeyChoices> conditions;
};

/// Reads a mapping of keys for each of `ops` to which it can apply. Throws InputError if it suits none of them.
std::vector<OperatorPattern> read_pattern(const YamlNode& node, const Operators& ops, const Catalogue& catalogue,
                                          const std::string& folder);

/// Whether typed `keys` give the condition's key, or leave it to default to, one of the condition's values.
bool holds_as_written(const KeyChoices& condition, const Value& keys);

/// The folder at which the relative paths in a file start.
std::string folder_of(const std::string& path);

}  // namespace aclbench
