#include "sweep/choices.h"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "base/hash.h"

namespace aclbench {
namespace {

bool is_number(const Value& value) {
    return value.is(Value::Kind::integer) || value.is(Value::Kind::real);
}

bool is_blank(const Value& value) {
    if (value.is(Value::Kind::mapping)) {
        return std::all_of(value.entries().begin(), value.entries().end(),
                           [](const Value::Entry& entry) { return is_blank(entry.second); });
    }
    return value.is(Value::Kind::null) || (is_number(value) && value.real() == 0);
}

/// 1 and 1.0 are one number.
bool is_same(const Value& a, const Value& b) {
    return a == b || (is_number(a) && is_number(b) && a.kind() != b.kind() && a.real() == b.real());
}

int64_t combinations_of(const std::vector<Choices>& parts) {
    int64_t combinations = 1;
    for (const Choices& part : parts) {
        combinations = saturating_mul(combinations, part.size());
    }
    return combinations;
}

}  // namespace

int64_t saturating_add(int64_t a, int64_t b) {
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

int64_t saturating_mul(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

struct Choices::Node {
    enum class Kind { one, any_of, list_of, mapping_of };

    Kind kind = Kind::one;
    /// The value of `one`.
    Value only = {};
    std::vector<Choices> parts = {};
    /// any_of: the index at which each part starts.
    std::vector<int64_t> starts = {};
    /// mapping_of: each entry's name and the part that gives its value.
    std::vector<std::pair<std::string, size_t>> entries = {};
};

Choices::Choices(Node node, int64_t size) : node_(std::make_shared<const Node>(std::move(node))), size_(size) {}

Choices Choices::one(Value value) {
    return value.is(Value::Kind::integer) ? Choices(value.integer(), 1) : Choices(Node{.only = std::move(value)}, 1);
}

Choices Choices::range(int64_t low, int64_t high) {
    return {low, saturating_add(saturating_add(high, -low), 1)};
}

Choices Choices::any_of(std::vector<Choices> parts) {
    if (parts.size() == 1) {
        return parts.front();
    }
    Node node{.kind = Node::Kind::any_of};
    node.parts.reserve(parts.size());
    node.starts.reserve(parts.size());
    int64_t size = 0;
    for (const Choices& part : parts) {
        for (const Choices& alternative : part.is_any_of() ? std::span(part.node_->parts) : std::span(&part, 1)) {
            node.starts.push_back(size);
            size = saturating_add(size, alternative.size());
            node.parts.push_back(alternative);
        }
    }
    return {std::move(node), size};
}

Choices Choices::list_of(std::vector<Choices> parts) {
    const int64_t size = combinations_of(parts);
    return {Node{.kind = Node::Kind::list_of, .parts = std::move(parts)}, size};
}

Choices Choices::mapping_of(const std::vector<Field>& fields) {
    Node node{.kind = Node::Kind::mapping_of};
    for (const Field& field : fields) {
        for (const std::string& name : field.names) {
            node.entries.emplace_back(name, node.parts.size());
        }
        node.parts.push_back(field.values);
    }
    const int64_t size = combinations_of(node.parts);
    return {std::move(node), size};
}

bool Choices::is_any_of() const {
    return node_ && node_->kind == Node::Kind::any_of;
}

Value Choices::at(int64_t index) const {
    if (!node_) {
        return first_ + index;
    }
    const Node& node = *node_;
    if (node.kind == Node::Kind::one) {
        return node.only;
    }
    if (node.kind == Node::Kind::any_of) {
        const auto part = std::upper_bound(node.starts.begin(), node.starts.end(), index) - node.starts.begin() - 1;
        return node.parts[part].at(index - node.starts[part]);
    }
    Value::List items(node.parts.size());
    for (size_t part = items.size(); part-- > 0;) {
        items[part] = node.parts[part].at(index % node.parts[part].size());
        index /= node.parts[part].size();
    }
    if (node.kind == Node::Kind::list_of) {
        return {std::move(items)};
    }
    std::vector<Value::Entry> entries;
    entries.reserve(node.entries.size());
    for (const auto& [name, part] : node.entries) {
        entries.emplace_back(name, items[part]);
    }
    return Value::mapping(std::move(entries));
}

std::vector<Choices> Choices::alternatives() const {
    return is_any_of() ? node_->parts : std::vector{*this};
}

Choices Choices::without_repeats() const {
    std::vector<Choices> distinct = alternatives();
    std::unordered_set<uint64_t> seen(distinct.size());
    std::erase_if(distinct, [&](const Choices& part) {
        return part.size() == 1 && !seen.insert(hash_bytes(part.at(0).to_yaml())).second;
    });
    return any_of(std::move(distinct));
}

bool Choices::contains(const Value& value) const {
    return matches(value, true);
}

bool Choices::describes(const Value& value) const {
    return matches(value, false);
}

bool Choices::matches(const Value& value, bool whole) const {
    if (whole && value.is(Value::Kind::null) && !(node_ && node_->kind == Node::Kind::mapping_of)) {
        return matches(0, whole) || matches(Value::mapping(), whole);
    }
    if (!node_) {
        return size_ == 1
                   ? is_same(value, first_)
                   : value.is(Value::Kind::integer) && value.integer() >= first_ && value.integer() - first_ < size_;
    }
    const Node& node = *node_;
    switch (node.kind) {
        case Node::Kind::one:
            return is_same(value, node.only);
        case Node::Kind::any_of:
            return std::any_of(node.parts.begin(), node.parts.end(),
                               [&](const Choices& part) { return part.matches(value, whole); });
        case Node::Kind::list_of:
            return value.is(Value::Kind::list) &&
                   std::equal(node.parts.begin(), node.parts.end(), value.list().begin(), value.list().end(),
                              [&](const Choices& part, const Value& item) { return part.matches(item, whole); });
        case Node::Kind::mapping_of:
            break;
    }
    if (!value.is(Value::Kind::mapping) && !value.is(Value::Kind::null)) {
        return false;
    }
    Value rest = value;
    Value previous;
    for (size_t index = 0; index < node.entries.size(); ++index) {
        const auto& [name, part] = node.entries[index];
        const Value item = value.has(name) ? value.at(name) : Value();
        const bool tied = index > 0 && node.entries[index - 1].second == part;
        if (tied ? item != previous : !node.parts[part].matches(item, whole)) {
            return false;
        }
        previous = item;
        rest.erase(name);
    }
    return whole ? is_blank(rest) : !node.entries.empty();
}

}  // namespace aclbench
