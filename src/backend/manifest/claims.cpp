#include "backend/manifest/claims.h"

#include <algorithm>

#include "base/text.h"
#include "op/schema.h"
#include "sweep/key_reader.h"
#include "sweep/keys.h"
#include "sweep/placement.h"
#include "yaml/scalars.h"

namespace aclbench::manifest {
namespace {

using Test = Claims::Test;
/// For each number of a key's value, the ranges that it may lie in. None means any.
using NumberPattern = std::vector<std::vector<IntegerRange>>;

std::string flow_text(const YamlNode& node) {
    std::vector<std::string> parts;
    parts.reserve(node.items.size());
    for (size_t index = 0; index < node.items.size(); ++index) {
        parts.push_back((node.keys.empty() ? "" : node.keys[index].text + ": ") + flow_text(node.items[index]));
    }
    return node.is(YamlNode::Kind::list)      ? "[" + join(parts) + "]"
           : node.is(YamlNode::Kind::mapping) ? "{" + join(parts) + "}"
                                              : node.text;
}

std::vector<std::string> part_names(KeyKind kind) {
    return kind == KeyKind::pair ? std::vector<std::string>{"h", "w"}
                                 : std::vector<std::string>{"top", "left", "bottom", "right"};
}

/// The key's value in this problem, with an axis counted from the start, and with what a shorthand stands for.
Value key_value(const Operator& op, const Key& key, const Problem& problem) {
    const Value* value = key.kind == KeyKind::shapes ? nullptr : problem.params.find(parameter_name(key));
    value = value != nullptr ? value : problem.keys.find(key.name);
    if (value == nullptr && key.kind == KeyKind::shape) {
        value = problem.keys.find(std::ranges::find(op.keys, KeyKind::shape, &Key::kind)->name);
    }
    return value != nullptr ? *value : Value();
}

/// For a value that only the operator can resolve, such as `same` or axis -1: it is claimed if a case with that value
/// would have the same keys.
Test resolves_alike(const Operator& op, const Key& key, const Value& claimed) {
    return [&op, &key, claimed](const Problem& problem) {
        Value keys = Value(problem.keys).set(key.name, claimed);
        resolve_keys(op, keys);
        return keys == problem.keys;
    };
}

/// Every value that a key of the sweep grammar lists.
Value::List listed_values(const Operator& op, const char* key, const YamlNode& node) {
    constexpr int64_t most_values = 4096;
    const Choices choices = KeyReader{.op = op, .for_pattern = true}.read(*find_key(op, key), node);
    if (choices.size() > most_values) {
        node.fail(fmt::format("{} lists {} combinations; a manifest may list {}", key, choices.size(), most_values));
    }
    Value::List values;
    for (int64_t index = 0; index < choices.size(); ++index) {
        values.push_back(choices.at(index));
    }
    return values;
}

Test numbers_match(const Operator& op, const Key& key, const NumberPattern& pattern) {
    return [&op, &key, pattern](const Problem& problem) {
        const Value value = key_value(op, key, problem);
        Dims numbers;
        if (value.is(Value::Kind::mapping)) {
            for (const Value::Entry& part : value.entries()) {
                numbers.push_back(part.second.integer());
            }
        } else {
            numbers = value.is(Value::Kind::list) ? value.integers() : Dims{value.integer()};
        }
        return std::ranges::equal(numbers, pattern, [](int64_t number, const std::vector<IntegerRange>& ranges) {
            return ranges.empty() || std::ranges::any_of(ranges, [&](const IntegerRange& range) {
                       return range.first <= number && number <= range.last;
                   });
        });
    };
}

std::vector<IntegerRange> ranges_of(const YamlNode& node, const std::string& what) {
    std::vector<IntegerRange> ranges;
    for (const YamlNode& item : flat_items(node)) {
        ranges.push_back(read_range(item, what));
    }
    return ranges;
}

/// The items of a list, of `1x3x8` or of `(1, 3, 8)`.
std::vector<YamlNode> numbers_in(const YamlNode& node) {
    return node.is(YamlNode::Kind::list) ? flat_items(node) : tuple_items(node);
}

Dims integers_in(const YamlNode& node, const std::string& what) {
    Dims numbers;
    for (const YamlNode& item : numbers_in(node)) {
        numbers.push_back(read_integer(item, what));
    }
    return numbers;
}

/// Sides and axes alternate between the height and the width, so `3`, `1x7` and `{h, w}` serve a border too.
NumberPattern parts_pattern(const YamlNode& node, const Key& key) {
    const std::vector<std::string> parts = part_names(key.kind);
    NumberPattern pattern;
    if (node.is(YamlNode::Kind::mapping)) {
        std::vector<std::string> known = parts;
        if (key.kind == KeyKind::border) {
            known.insert(known.end(), {"h", "w"});
        }
        node.expect_keys(known, key.name);
        for (size_t index = 0; index < parts.size(); ++index) {
            const YamlNode* part = node.find(parts[index]);
            part = part != nullptr ? part : node.find(index % 2 == 0 ? "h" : "w");
            pattern.push_back(part != nullptr ? ranges_of(*part, key.name) : std::vector<IntegerRange>());
        }
        return pattern;
    }
    const std::vector<YamlNode> numbers = numbers_in(node);
    if (numbers.size() > 2) {
        node.fail(fmt::format("{} takes one number, 1x3, or a mapping of {}", key.name, join(parts)));
    }
    for (size_t index = 0; index < parts.size(); ++index) {
        pattern.push_back({read_range(numbers[index % numbers.size()], key.name)});
    }
    return pattern;
}

/// One number or range stands for every axis.
Test per_axis_test(const Key& key, const YamlNode& node) {
    std::vector<std::pair<double, double>> ranges;
    for (const YamlNode& item : numbers_in(node)) {
        if (key.kind == KeyKind::reals) {
            const float claimed = static_cast<float>(read_real(item, key.name));
            ranges.emplace_back(claimed, claimed);
        } else {
            const IntegerRange range = read_range(item, key.name);
            ranges.emplace_back(range.first, range.last);
        }
    }
    return [&key, ranges](const Problem& problem) {
        const int64_t count = problem.tensors.front().rank() - key.first_axis;
        bool matches = ranges.size() == 1 || std::ssize(ranges) == count;
        for (size_t axis = 0; const Value& value : per_axis_values(problem, parameter_name(key), matches ? count : 0)) {
            const double number = key.kind == KeyKind::reals ? static_cast<float>(value.real()) : value.real();
            const auto [low, high] = ranges[ranges.size() == 1 ? 0 : axis++];
            matches &= low <= number && number <= high;
        }
        return matches;
    };
}

Test value_test(const Operator& op, const Key& key, const YamlNode& node) {
    const auto equals = [&](const Value& claimed) -> Test {
        return [&op, &key, claimed](const Problem& problem) { return key_value(op, key, problem) == claimed; };
    };
    const bool is_word = !node.text.empty() && std::isalpha(static_cast<unsigned char>(node.text.front())) != 0;
    if (key.kind == KeyKind::choice) {
        return equals(read_word(node, key.name, key.words));
    }
    if (is_word && !key.words.empty()) {
        return resolves_alike(op, key, read_word(node, key.name, key.words));
    }
    switch (key.kind) {
        case KeyKind::boolean:
            return equals(read_boolean(node, key.name));
        case KeyKind::real:
            return [&op, &key, claimed = static_cast<float>(read_real(node, key.name))](const Problem& problem) {
                return static_cast<float>(key_value(op, key, problem).real()) == claimed;
            };
        case KeyKind::axis:
            return node.text.find("..") != std::string::npos ? numbers_match(op, key, {ranges_of(node, key.name)})
                                                             : resolves_alike(op, key, read_integer(node, key.name));
        case KeyKind::permutation:
            if (lowercase(node.text) == "all") {
                return [](const Problem&) { return true; };
            }
            [[fallthrough]];
        case KeyKind::axes:
            return resolves_alike(op, key, integers_in(node, key.name));
        case KeyKind::shapes: {
            Value::List shapes;
            for (const YamlNode& shape : node.items) {
                shapes.emplace_back(integers_in(shape, key.name));
            }
            return equals(shapes);
        }
        case KeyKind::integers:
        case KeyKind::reals:
            return per_axis_test(key, node);
        case KeyKind::pair:
        case KeyKind::border:
            return numbers_match(op, key, parts_pattern(node, key));
        case KeyKind::shape: {
            NumberPattern pattern;
            for (const YamlNode& extent : numbers_in(node)) {
                pattern.push_back({read_range(extent, key.name)});
            }
            return numbers_match(op, key, pattern);
        }
        default:
            return numbers_match(op, key, {{read_range(node, key.name)}});
    }
}

/// To name a key, a word or a type is to ask for it.
void opt_in_to(const Key& key, const YamlNode& value, OptIns& opt_ins) {
    opt_ins.additions.push_back(key.name);
    if (key.kind == KeyKind::choice) {
        const std::string word = read_word(value, key.name, key.words);
        opt_ins.additions.push_back(key.name + " " + word);
        if (const std::optional<DType> dtype = parse_dtype(word)) {
            opt_ins.types.push_back(*dtype);
        }
    }
}

/// How many lists deep a node's first number lies.
int list_depth(const YamlNode& node) {
    if (node.is(YamlNode::Kind::list)) {
        return node.items.empty() ? 1 : 1 + list_depth(node.items.front());
    }
    return is_tuple(node) ? 1 : 0;
}

/// As in a sweep, a list holds several values, unless one value of the key is itself a list.
std::vector<YamlNode> values_in(const YamlNode& node, KeyKind kind) {
    const bool listed = kind == KeyKind::shape || kind == KeyKind::permutation || kind == KeyKind::axes ||
                        kind == KeyKind::integers || kind == KeyKind::reals;
    if (!listed && kind != KeyKind::shapes) {
        return flat_items(node);
    }
    return list_depth(node) > (listed ? 1 : 2) ? node.items : std::vector{node};
}

}  // namespace

Claims::Claims(const YamlNode* accepts, const YamlNode* format, const Operator& op) {
    if (format != nullptr) {
        add_formats(*format, op);
    }
    if (accepts != nullptr) {
        std::vector<std::string> known{"dtype", "format", "empty", "in_place", "padding", "padding_applied"};
        std::ranges::transform(op.keys, std::back_inserter(known), &Key::name);
        accepts->expect_keys(known, "accepts");
        for (size_t index = 0; index < accepts->keys.size(); ++index) {
            add(accepts->keys[index], accepts->items[index], op);
        }
    }
    // The kernel's author never thought of these, so silence claims only their defaults.
    Value unclaimed = Value::mapping({{"in_place", false}});
    for (const Key& key : op.keys) {
        if (key.added_later) {
            unclaimed.set(key.name, short_form(key, key.fallback));
        }
    }
    const YamlNode defaults = parse_yaml(unclaimed.to_yaml(), "accepts").front();
    for (size_t index = 0; index < defaults.keys.size(); ++index) {
        if (accepts == nullptr || accepts->find(defaults.keys[index].text) == nullptr) {
            add(defaults.keys[index], defaults.items[index], op);
        }
    }
}

void Claims::add_dtypes(const YamlNode& values, const Operator& op) {
    opt_ins_.listed_dtypes = listed_values(op, "dtype", values);
    Claim claim{"dtype: " + flow_text(values), {}};
    for (const Value& claimed : opt_ins_.listed_dtypes) {
        const bool is_word = claimed.is(Value::Kind::text);
        if (is_word && is_block_type(parse_dtype(claimed.text()).value_or(DType::f32))) {
            values.fail(fmt::format("{0} is the type of one tensor and not of all; name the tensor, as in {{b: {0}}}",
                                    claimed.text()));
        }
        opt_ins_.mixed_types |= !is_word;
        for (const Value::Entry& entry : is_word ? std::vector<Value::Entry>{{"", claimed}} : claimed.entries()) {
            opt_ins_.additions.push_back("dtype " + entry.second.text());
            opt_ins_.types.push_back(parse_dtype(entry.second.text()).value_or(DType::f32));
        }
        claim.tests.emplace_back([&op, claimed](const Problem& problem) {
            Value types = Value::mapping();
            for (const TensorDesc& tensor : problem.tensors) {
                types.set(tensor.name, dtype_name(tensor.dtype));
            }
            return canonical_dtype(op, problem.keys, types) == canonical_dtype(op, problem.keys, claimed);
        });
    }
    claims_.push_back(std::move(claim));
}

void Claims::add_formats(const YamlNode& values, const Operator& op) {
    if (opt_ins_.formats) {
        values.fail("format is given twice; keep either the manifest's own or the one under 'accepts'");
    }
    opt_ins_.formats = true;
    opt_ins_.listed_formats = listed_values(op, "format", values);
    formats_text_ = flow_text(values);
}

Value Claims::formats_for(const Problem& problem) const {
    for (const Value& listed : opt_ins_.listed_formats) {
        Value tags = tags_of_tensors(listed, problem);
        if (std::ranges::all_of(problem.tensors, [&](const TensorDesc& tensor) {
                return !tensor.has_format ||
                       (tags.has(tensor.name) && tags.at(tensor.name).is_word(tensor.format_tag()));
            })) {
            return tags;
        }
    }
    require(!opt_ins_.formats, "accepts only format: {}", formats_text_);
    return Value::mapping();
}

void Claims::add(const YamlNode& key, const YamlNode& values, const Operator& op) {
    if (key.text == "empty") {
        opt_ins_.empty_tensors = read_boolean(values, key.text);
        return;
    }
    const auto own = std::ranges::find(op.keys, key.text, &Key::name);
    const std::vector<YamlNode> listed = values_in(values, own != op.keys.end() ? own->kind : KeyKind::choice);
    if (listed.empty()) {
        values.fail(fmt::format("the list for {} is empty, so no case would be accepted", key.text));
    }
    if (key.text == "dtype" || key.text == "format") {
        return key.text == "dtype" ? add_dtypes(values, op) : add_formats(values, op);
    }
    Claim claim{fmt::format("{}: {}", key.text, flow_text(values)), {}};
    for (const YamlNode& value : listed) {
        if (own != op.keys.end()) {
            claim.tests.push_back(value_test(op, *own, value));
            opt_in_to(*own, value, opt_ins_);
        } else if (key.text == "in_place") {
            claim.tests.emplace_back([claimed = read_boolean(value, key.text)](const Problem& problem) {
                return problem.in_place() == claimed;
            });
        } else if (key.text == "padding_applied") {
            const std::string word = read_word(value, key.text, {"before_configure", "after_configure"});
            opt_ins_.late_padding = listed.size() > 1 || word != "before_configure";
        } else if (lowercase(value.text) == "none") {
            only_unpadded_ = true;
        } else {
            value.fail(
                "the only padding that can be claimed is 'none'; state other limits under 'require', as in "
                "\"dst_stride0 % 4 == 0\", or leave the key out to claim any");
        }
    }
    if (!claim.tests.empty()) {
        claims_.push_back(std::move(claim));
    }
}

void Claims::require_claimed(const Problem& problem) const {
    for (const Claim& claim : claims_) {
        require(std::ranges::any_of(claim.tests, [&](const Test& test) { return test(problem); }), "accepts only {}",
                claim.text);
    }
}

}  // namespace aclbench::manifest
