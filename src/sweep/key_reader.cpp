#include "sweep/key_reader.h"

#include <algorithm>
#include <cstdio>

#include "base/text.h"
#include "sweep/keys.h"
#include "yaml/scalars.h"

namespace aclbench {
namespace {

constexpr int64_t max_threads = 1024;
constexpr int64_t max_windows = 1'000'000;
constexpr int64_t max_count = 1'000'000'000;

bool holds_several(const YamlNode& node) {
    return node.is(YamlNode::Kind::list) || is_tuple(node);
}

bool is_list_of_numbers(const YamlNode& node, size_t length) {
    return node.is(YamlNode::Kind::list) && node.items.size() == length &&
           std::all_of(node.items.begin(), node.items.end(), [](const YamlNode& item) {
               return !item.text.empty() && item.text.find_first_not_of("0123456789") == std::string::npos;
           });
}

[[noreturn]] void refuse_four_numbers(const Key& key, const YamlNode& node) {
    const std::vector<YamlNode> sides = tuple_items(node);
    node.fail(fmt::format(
        "four numbers for {0} are ambiguous; name the sides, as in {0}: {{top: {1}, left: {2}, bottom: {3}, right: "
        "{4}}}, or sweep with a range",
        key.name, sides[0].text, sides[1].text, sides[2].text, sides[3].text));
}

Choices read_named_sides(const KeyReader& reader, const Key& key, const YamlNode& node) {
    const int64_t minimum = key.kind == KeyKind::border ? 0 : key.minimum;
    const auto numbers = [&](const YamlNode& value) {
        return reader.sweep(value, key.name,
                            [&](const YamlNode& one) { return read_integers(one, key.name, minimum); });
    };
    std::vector<Choices::Field> fields;
    if (key.kind == KeyKind::pair) {
        node.expect_keys({"h", "w"}, key.name);
        for (const char* axis : {"h", "w"}) {
            const YamlNode* given = node.find(axis);
            if (given == nullptr && key.fallback.is(Value::Kind::null)) {
                node.fail(fmt::format("{0} needs both h and w, as in {0}: {{h: 1, w: 3}}", key.name));
            }
            fields.push_back(
                {{axis}, given != nullptr ? numbers(*given) : Choices::one(full_form(key, key.fallback).at(axis))});
        }
        return Choices::mapping_of(fields);
    }
    node.expect_keys({"top", "left", "bottom", "right", "h", "w"}, key.name);
    const auto add_axis = [&](const char* axis, const std::vector<std::string>& sides) {
        const YamlNode* both = node.find(axis);
        for (const std::string& side : sides) {
            const YamlNode* given = node.find(side);
            if (both == nullptr) {
                fields.push_back({{side}, given != nullptr ? numbers(*given) : Choices::one(0)});
            } else if (given != nullptr) {
                given->fail(fmt::format("{} has both {} and {}; give one of them", key.name, axis, side));
            }
        }
        if (both != nullptr) {
            fields.push_back({sides, numbers(*both)});
        }
    };
    add_axis("h", {"top", "bottom"});
    add_axis("w", {"left", "right"});
    return Choices::mapping_of(fields);
}

/// One value of a pair or a border.
Choices read_sides(const KeyReader& reader, const Key& key, const YamlNode& node) {
    if (node.is(YamlNode::Kind::mapping)) {
        return read_named_sides(reader, key, node);
    }
    const bool is_border = key.kind == KeyKind::border;
    const int64_t minimum = is_border ? 0 : key.minimum;
    using Names = std::vector<std::string>;
    const std::vector<YamlNode> items = tuple_items(node);
    if (items.size() == 1) {
        return Choices::mapping_of({{is_border ? Names{"top", "bottom", "left", "right"} : Names{"h", "w"},
                                     read_integers(items[0], key.name, minimum)}});
    }
    if (items.size() == 4 && is_border) {
        refuse_four_numbers(key, node);
    }
    if (items.size() != 2) {
        node.fail(fmt::format("{} has a height and a width, as in 1x2, but this is {}", key.name, node.shown()));
    }
    return Choices::mapping_of(
        {{is_border ? Names{"top", "bottom"} : Names{"h"}, read_integers(items[0], key.name, minimum)},
         {is_border ? Names{"left", "right"} : Names{"w"}, read_integers(items[1], key.name, minimum)}});
}

/// One value of a key whose values are not lists.
Choices read_single(const KeyReader& reader, const Key& key, const YamlNode& node) {
    const bool spells_word = !key.words.empty() && !node.text.empty() && node.text[0] >= 'A';
    if (key.kind == KeyKind::choice || spells_word) {
        return Choices::one(read_word(node, key.name, key.words));
    }
    switch (key.kind) {
        case KeyKind::real:
            return read_reals(node, key.name);
        case KeyKind::boolean:
            return Choices::one(read_boolean(node, key.name));
        case KeyKind::axis:
            return read_integers(node, key.name, -largest_integer);
        case KeyKind::pair:
        case KeyKind::border:
            return read_sides(reader, key, node);
        default:
            return read_integers(node, key.name, key.minimum);
    }
}

Choices read_shapes(const KeyReader& reader, const Key& key, const YamlNode& node) {
    Choices shapes = reader.sweep_lists(
        node, key.name, [&](const YamlNode& extent) { return read_integers(extent, key.name, 0); }, key.words, true);
    for (const Choices& shape : shapes.alternatives()) {
        const Value largest = shape.at(shape.size() - 1);
        if (!largest.is(Value::Kind::list)) {
            continue;
        }
        if (largest.list().size() > max_rank) {
            node.fail(fmt::format("{} has {} axes; ranks are 0 to {}", key.name, largest.list().size(), max_rank));
        }
        if (!verdict_of([&] { element_count(largest.integers()); }).ok()) {
            node.fail(fmt::format("{} {} is too large: its number of elements overflows 64 bits", key.name,
                                  largest.to_yaml()));
        }
    }
    return shapes;
}

Choices read_shape_lists(const KeyReader& reader, const Key& key, const YamlNode& node) {
    if (!node.is(YamlNode::Kind::list) || node.items.empty() ||
        !std::all_of(node.items.begin(), node.items.end(), holds_several)) {
        node.fail(fmt::format("{} is a list of shapes, as in [[2, 3], [2, 5]]", key.name));
    }
    const bool sweeps = std::any_of(node.items.begin(), node.items.end(), [](const YamlNode& item) {
        return std::any_of(item.items.begin(), item.items.end(), holds_several);
    });
    std::vector<Choices> parts;
    parts.reserve(node.items.size());
    for (const YamlNode& item : node.items) {
        parts.push_back(sweeps ? read_shape_lists(reader, key, item) : read_shapes(reader, key, item));
    }
    return sweeps ? reader.alternatives(std::move(parts)) : Choices::list_of(std::move(parts));
}

Choices read_tolerance(const KeyReader& reader, const YamlNode& node) {
    node.expect_keys({"abs", "rel"}, "tolerance");
    const auto bound = [](const YamlNode& one) {
        Choices bounds = read_reals(one, "tolerance");
        if (bounds.at(0).real() < 0) {
            one.fail(fmt::format("tolerance must be at least 0, but this is {}", one.shown()));
        }
        return bounds;
    };
    std::vector<Choices::Field> fields;
    for (const char* name : {"abs", "rel"}) {
        const YamlNode* given = node.find(name);
        fields.push_back({{name}, given != nullptr ? reader.sweep(*given, name, bound) : Choices::one(0.0)});
    }
    return Choices::mapping_of(fields);
}

Choices read_common(const KeyReader& reader, const Key& key, const YamlNode& node) {
    const std::string& name = key.name;
    return name == "dtype"       ? read_dtypes(reader, node)
           : name == "format"    ? read_format(reader, node)
           : name == "padding"   ? read_padding(reader, node)
           : name == "quant"     ? read_quant(reader, node)
           : name == "fill"      ? read_fill(reader, node)
           : name == "data"      ? read_data(reader, node)
           : name == "expect"    ? read_expect(reader, node)
           : name == "tolerance" ? read_tolerance(reader, node)
           : name == "name"      ? Choices::one(read_text(node, name))
           : name == "threads"   ? read_integers(node, name, 1, max_threads)
           : name == "windows"   ? read_integers(node, name, 1, max_windows)
           : name == "count"     ? read_integers(node, name, 1, max_count)
                                 : read_single(reader, key, node);
}

YamlNode node_of(const Value& value, const std::shared_ptr<const std::string>& origin) {
    YamlNode node;
    node.origin = origin;
    node.line = 1;
    if (value.is(Value::Kind::list)) {
        node.kind = YamlNode::Kind::list;
        node.items.reserve(value.list().size());
        for (const Value& item : value.list()) {
            node.items.push_back(node_of(item, origin));
        }
    } else if (value.is(Value::Kind::mapping)) {
        node.kind = YamlNode::Kind::mapping;
        for (const auto& [key, item] : value.entries()) {
            node.keys.push_back(node_of(key, origin));
            node.items.push_back(node_of(item, origin));
        }
    } else if (!value.is(Value::Kind::null)) {
        node.kind = YamlNode::Kind::scalar;
        node.text = value.is(Value::Kind::text) ? value.text() : value.to_yaml();
    }
    return node;
}

}  // namespace

Choices read_integers(const YamlNode& node, std::string_view what, int64_t low, int64_t high) {
    const auto [first, last] = read_range(node, what, low, high);
    return Choices::range(first, last);
}

Choices read_reals(const YamlNode& node, std::string_view what) {
    if (node.text.find("..") == std::string::npos) {
        return Choices::one(read_real(node, what));
    }
    return read_integers(node, fmt::format("a range of {}", what), -largest_integer);
}

Choices KeyReader::alternatives(std::vector<Choices> parts) const {
    const Choices all = Choices::any_of(std::move(parts));
    return for_pattern ? all : all.without_repeats();
}

Choices KeyReader::sweep(const YamlNode& node, const std::string& what, const Read& read_one) const {
    if (!node.is(YamlNode::Kind::list)) {
        return read_one(node);
    }
    if (node.items.empty()) {
        node.fail(fmt::format("{} is an empty list, which gives no case; give it a value or leave it out", what));
    }
    std::vector<Choices> parts;
    parts.reserve(node.items.size());
    for (const YamlNode& item : node.items) {
        parts.push_back(sweep(item, what, read_one));
    }
    return alternatives(std::move(parts));
}

Choices KeyReader::sweep_lists(const YamlNode& node, const std::string& what, const Read& read_item,
                               const std::vector<std::string>& words, bool may_be_empty) const {
    if (const std::optional<std::string> word = match_word(node, words)) {
        return Choices::one(*word);
    }
    const bool is_list = node.is(YamlNode::Kind::list);
    if (is_list && node.items.empty() && !may_be_empty) {
        node.fail(fmt::format("{} is an empty list; it needs at least one number", what));
    }
    const auto is_whole_value = [&](const YamlNode& item) { return holds_several(item) || match_word(item, words); };
    const bool sweeps = is_list && std::any_of(node.items.begin(), node.items.end(), is_whole_value);
    const std::vector<YamlNode> pieces = is_list ? std::vector<YamlNode>() : tuple_items(node);
    std::vector<Choices> parts;
    parts.reserve(node.items.size() + pieces.size());
    for (const YamlNode& item : is_list ? node.items : pieces) {
        if (sweeps && !is_whole_value(item)) {
            item.fail(fmt::format(
                "{} mixes numbers with lists; inside it only ranges sweep, as in [2, 1..3], or list whole values, as "
                "in [[2, 1], [2, 3]]",
                what));
        }
        parts.push_back(sweeps ? sweep_lists(item, what, read_item, words, may_be_empty) : read_item(item));
    }
    return sweeps ? alternatives(std::move(parts)) : Choices::list_of(std::move(parts));
}

Choices KeyReader::read(const Key& key, const YamlNode& node) const {
    if (node.is(YamlNode::Kind::null)) {
        node.fail(fmt::format("{} has no value; give it one or leave it out", key.name));
    }
    const auto axis = [&](const YamlNode& item) { return read_integers(item, key.name, -largest_integer); };
    switch (key.kind) {
        case KeyKind::shape:
            return read_shapes(*this, key, node);
        case KeyKind::shapes:
            return read_shape_lists(*this, key, node);
        case KeyKind::permutation:
            return sweep_lists(node, key.name, axis, {"all"}, true);
        case KeyKind::axes:
            return sweep_lists(node, key.name, axis, key.words);
        case KeyKind::integers:
            return sweep_lists(node, key.name,
                               [&](const YamlNode& item) { return read_integers(item, key.name, key.minimum); }, {});
        case KeyKind::reals:
            return sweep_lists(node, key.name, [&](const YamlNode& item) { return read_reals(item, key.name); }, {});
        default:
            break;
    }
    if (key.kind == KeyKind::border && is_list_of_numbers(node, 4)) {
        refuse_four_numbers(key, node);
    }
    const bool is_own = std::any_of(op.keys.begin(), op.keys.end(), [&](const Key& own) { return &own == &key; });
    Choices values = sweep(node, key.name, [&](const YamlNode& one) {
        return is_own ? read_single(*this, key, one) : read_common(*this, key, one);
    });
    if (for_pattern || values.size() == 1) {
        return values;
    }
    if (key.name == "name" || key.name == "count" || key.name == "time") {
        node.fail(fmt::format("{} does not sweep; give it one value", key.name));
    }
    if ((key.kind == KeyKind::pair || key.kind == KeyKind::border) && is_list_of_numbers(node, 2)) {
        print_note(node.location(),
                   fmt::format("{0}: [{1}, {2}] is two cases; for one value on each axis write {{h: {1}, w: {2}}}",
                               key.name, node.items[0].text, node.items[1].text));
    }
    return values;
}

void print_note(const std::string& location, const std::string& message) {
    fmt::print(stderr, "{}: note: {}\n", location, message);
}

Value typed_keys(const Operator& op, const Value& keys) {
    static const auto origin = std::make_shared<const std::string>("case");
    const KeyReader reader{.op = op, .for_pattern = true};
    Value typed = Value::mapping();
    typed.entries().reserve(keys.entries().size());
    for (const auto& [name, value] : keys.entries()) {
        const Key* key = find_key(op, name);
        if (key == nullptr) {
            expect_key(node_of(name, origin), {&op}, {"op"});
            continue;
        }
        const Choices values = reader.read(*key, node_of(value, origin));
        if (values.size() != 1) {
            throw InputError(fmt::format("{}: {} is several cases, not one", name, value.to_yaml()));
        }
        typed.set(name, values.at(0));
    }
    return typed;
}

}  // namespace aclbench
