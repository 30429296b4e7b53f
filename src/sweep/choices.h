#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/value.h"

namespace aclbench {

/// For counts of cases, which stop at the largest integer so that a limit can still refuse them.
int64_t saturating_add(int64_t a, int64_t b);
int64_t saturating_mul(int64_t a, int64_t b);

/// The typed values that one key sweeps. They are numbered, not stored, so `1..1000000` costs what `1` does.
class Choices {
public:
    struct Field;

    static Choices one(Value value);
    /// Both ends included.
    static Choices range(int64_t low, int64_t high);
    /// The values of each part in turn.
    static Choices any_of(std::vector<Choices> parts);
    /// Every list that takes an item from each part. The last part varies fastest.
    static Choices list_of(std::vector<Choices> parts);
    static Choices mapping_of(const std::vector<Field>& fields);

    int64_t size() const { return size_; }
    Value at(int64_t index) const;
    /// The parts of an `any_of`, or else just this.
    std::vector<Choices> alternatives() const;
    /// Drops the single values that come again. Ranges may still overlap: finding out would mean walking them.
    Choices without_repeats() const;

    /// In mappings, an absent entry equals 0.
    bool contains(const Value& value) const;
    /// Like `contains`, but a mapping may have further entries.
    bool describes(const Value& value) const;

private:
    struct Node;
    Choices(int64_t first, int64_t size) : first_(first), size_(size) {}
    Choices(Node node, int64_t size);
    bool is_any_of() const;
    bool matches(const Value& value, bool whole) const;

    /// Null for an integer or a range of them, which a long list would otherwise spend most of its memory on.
    std::shared_ptr<const Node> node_;
    int64_t first_ = 0;
    int64_t size_ = 1;
};

/// Entries of a mapping that take the same value, as `h` and `w` do in `kernel: 1..3`.
struct Choices::Field {
    std::vector<std::string> names;
    Choices values;
};

}  // namespace aclbench
