#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "op/catalogue.h"
#include "yaml/tree.h"

namespace aclbench {

using Operators = std::vector<const Operator*>;

Operators operators_of(const Catalogue& catalogue);
// These fail at `node`, with a suggestion.

DType read_dtype(const YamlNode& node);
const Operator& read_operator(const YamlNode& node, const Catalogue& catalogue);
/// The one or more operators that a value of `op` names.
Operators read_operators(const YamlNode& node, const Catalogue& catalogue);

/// The keys of every operator, in the order in which a sweep nests them: those that decide the data come first.
const std::vector<Key>& common_keys();
/// One of the operator's own keys or a common one; null if there is none.
const Key* find_key(const Operator& op, std::string_view name);
/// For each operator, the values of the keys that a case's line leaves out.
Value key_defaults(const Catalogue& catalogue);

/// Fails, with a suggestion, unless `key` belongs to one of `ops` or is one of `others`.
void expect_key(const YamlNode& key, const Operators& ops, const std::vector<std::string>& others);

/// `KEY=YAML` as a mapping of one entry. Throws InputError.
YamlNode parse_assignment(const std::string& assignment);

/// A value as its KeyKind types it: `3` becomes `{h: 3, w: 3}`.
Value full_form(const Key& key, const Value& value);
/// The shortest spelling of a value in full form.
Value short_form(const Key& key, const Value& value);

}  // namespace aclbench
