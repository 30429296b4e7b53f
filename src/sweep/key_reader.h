#pragma once

#include <functional>
#include <string>
#include <vector>

#include "op/operator.h"
#include "sweep/choices.h"
#include "yaml/tree.h"

namespace aclbench {

/// The grammar of values: turns what is written for a key into the typed values that it sweeps.
struct KeyReader {
    const Operator& op;
    /// Where relative paths start; empty for the working folder.
    std::string folder = {};
    /// Tensors of other operators that share this value, as under `defaults`. They are passed over.
    std::vector<std::string> foreign_tensors = {};
    /// The values select cases and make none, so there is nothing to collapse or to remark on.
    bool for_pattern = false;

    /// Throws InputError. Notes on ambiguous spellings go to standard error.
    Choices read(const Key& key, const YamlNode& node) const;

    using Read = std::function<Choices(const YamlNode&)>;
    /// A list sweeps, at any depth; `read_one` gets whatever is not one.
    Choices sweep(const YamlNode& node, const std::string& what, const Read& read_one) const;
    /// For a value that is itself a list: only a list of those sweeps.
    Choices sweep_lists(const YamlNode& node, const std::string& what, const Read& read_item,
                        const std::vector<std::string>& words = {}, bool may_be_empty = false) const;
    Choices alternatives(std::vector<Choices> parts) const;
};

/// Leaves room to add or subtract two of a user's numbers.
constexpr int64_t largest_integer = (int64_t{1} << 62) - 1;

/// A decimal integer or a range of them.
Choices read_integers(const YamlNode& node, std::string_view what, int64_t low, int64_t high = largest_integer);
/// A finite number or a range of integers.
Choices read_reals(const YamlNode& node, std::string_view what);

// The values that are given for each tensor.
Choices read_padding(const KeyReader& reader, const YamlNode& node);
Choices read_quant(const KeyReader& reader, const YamlNode& node);
Choices read_fill(const KeyReader& reader, const YamlNode& node);
Choices read_data(const KeyReader& reader, const YamlNode& node);
Choices read_expect(const KeyReader& reader, const YamlNode& node);
Choices read_dtypes(const KeyReader& reader, const YamlNode& node);
Choices read_format(const KeyReader& reader, const YamlNode& node);

/// A one-line remark on standard error.
void print_note(const std::string& location, const std::string& message);

/// One case's keys, in any spelling, as the readers type them. Throws InputError if a value sweeps.
Value typed_keys(const Operator& op, const Value& keys);

}  // namespace aclbench
