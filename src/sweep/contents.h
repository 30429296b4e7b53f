#pragma once

#include <string>

#include "op/case.h"

namespace aclbench {

// What the keys `quant`, `fill`, `data` and `expect` do: they decide what a case's tensors hold.

/// Appends their one spelling to a case's mapping, leaving out what does not apply to the problem's tensors.
void add_canonical_contents(const Value& keys, const Problem& problem, Value& mapping);
/// The same for `expect`, which is a plain path if the operator has one output.
void add_canonical_expect(const Value& given, const std::vector<std::string>& outputs, Value& mapping);

/// Sets the quantization and the inputs of a case from its mapping. Throws Refusal if they do not suit its types.
void apply_contents(Case& made, uint64_t seed);

/// Throws InputError unless each of a valid case's files fits its tensor.
void check_files(const Case& made);

/// Sixteen hexadecimal digits that stand for a file's bytes.
std::string content_hash(const std::string& path);

}  // namespace aclbench
