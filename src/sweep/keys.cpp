#include "sweep/keys.h"

#include <algorithm>

#include "base/text.h"
#include "sweep/pattern.h"
#include "user/load.h"
#include "yaml/scalars.h"

namespace aclbench {

Operators operators_of(const Catalogue& catalogue) {
    Operators ops;
    ops.reserve(catalogue.entries.size());
    for (const CatalogueEntry& entry : catalogue.entries) {
        ops.push_back(entry.op.get());
    }
    for (const CatalogueEntry* entry : user_operators()) {
        ops.push_back(entry->op.get());
    }
    return ops;
}

DType read_dtype(const YamlNode& node) {
    if (const std::string word = lowercase(node.text); word == "f8" || word == "fp8" || word == "float8") {
        node.fail(fmt::format("dtype cannot be {}; write f8e4m3 or f8e5m2", node.shown()));
    }
    const std::optional<DType> dtype = parse_dtype(node.text);
    return dtype ? *dtype : parse_dtype(read_word(node, "dtype", dtype_names(all_dtypes()))).value_or(DType::f32);
}

const Operator& read_operator(const YamlNode& node, const Catalogue& catalogue) {
    if (names_operator_file(node.text)) {
        try {
            return load_operator(node.text, node.origin ? folder_of(*node.origin) : "");
        } catch (const InputError& error) {
            node.fail(error.what());
        }
    }
    const CatalogueEntry* entry = catalogue.find(node.text);
    entry = entry != nullptr ? entry : catalogue.find(match_word(node, catalogue.names()).value_or(""));
    if (entry == nullptr) {
        node.fail(fmt::format("op cannot be {}; {}", node.shown(), catalogue.advice_on(node.text)));
    }
    return *entry->op;
}

Operators read_operators(const YamlNode& node, const Catalogue& catalogue) {
    if (node.items.empty() || !node.is(YamlNode::Kind::list)) {
        return {&read_operator(node, catalogue)};
    }
    Operators ops;
    for (const YamlNode& item : node.items) {
        for (const Operator* op : read_operators(item, catalogue)) {
            if (std::find(ops.begin(), ops.end(), op) == ops.end()) {
                ops.push_back(op);
            }
        }
    }
    return ops;
}

const std::vector<Key>& common_keys() {
    // A key given no kind here has a grammar of its own, which KeyReader picks by its name.
    static const std::vector<Key> keys{
        {.name = "dim_order", .kind = KeyKind::choice, .fallback = "numpy", .words = {"numpy", "acl"}},
        {.name = "dtype", .fallback = "f32", .known_as = {"type", "data_type", "dt", "precision"}},
        {.name = "quant", .known_as = {"quantization", "scale", "zero_point"}},
        {.name = "fill"},
        {.name = "data", .known_as = {"input", "inputs"}},
        // It only adds data sets, so the usual ones and the quantization stay as they are.
        {.name = "values",
         .kind = KeyKind::choice,
         .fallback = "usual",
         .words = {"usual", "wide", "special"},
         .affects_values = false},
        {.name = "expect", .affects_values = false, .known_as = {"expected", "output"}},
        {.name = "tolerance", .affects_values = false, .known_as = {"atol", "rtol"}},
        {.name = "in_place", .kind = KeyKind::boolean, .fallback = false, .affects_values = false},
        {.name = "format", .affects_values = false, .known_as = {"tag", "format_tag", "memory_format"}},
        {.name = "padding", .affects_values = false},
        {.name = "padding_applied",
         .kind = KeyKind::choice,
         .fallback = "before_configure",
         .words = {"before_configure", "after_configure"},
         .affects_values = false},
        {.name = "threads", .affects_values = false},
        {.name = "schedule",
         .kind = KeyKind::choice,
         .fallback = "static",
         .words = {"static", "dynamic"},
         .affects_values = false},
        {.name = "windows", .affects_values = false},
        {.name = "expect_status",
         .kind = KeyKind::choice,
         .fallback = "pass",
         .words = {"pass", "invalid", "unsupported"},
         .affects_values = false},
        {.name = "name", .affects_values = false, .known_as = {"label"}},
        {.name = "count", .fallback = 1, .affects_values = false, .known_as = {"repeat"}},
        {.name = "time", .kind = KeyKind::boolean, .fallback = true, .affects_values = false},
    };
    return keys;
}

const Key* find_key(const Operator& op, std::string_view name) {
    for (const std::vector<Key>* keys : {&op.keys, &common_keys()}) {
        for (const Key& key : *keys) {
            if (key.name == name) {
                return &key;
            }
        }
    }
    return nullptr;
}

Value key_defaults(const Catalogue& catalogue) {
    Value defaults = Value::mapping();
    for (const Operator* op : operators_of(catalogue)) {
        Value of_operator = Value::mapping();
        for (const std::vector<Key>* keys : {&op->keys, &common_keys()}) {
            for (const Key& key : *keys) {
                if (!key.fallback.is(Value::Kind::null)) {
                    of_operator.set(key.name, short_form(key, key.fallback));
                }
            }
        }
        if (std::ranges::all_of(op->tensors, [](const TensorSpec& tensor) { return tensor.fixed_type.has_value(); })) {
            of_operator.set("dtype", dtype_name(op->dtypes.front()));
        }
        defaults.set(op->name, std::move(of_operator.set("padding", "none")));
    }
    return defaults;
}

void expect_key(const YamlNode& key, const Operators& ops, const std::vector<std::string>& others) {
    if (std::find(others.begin(), others.end(), key.text) != others.end() ||
        std::any_of(ops.begin(), ops.end(), [&](const Operator* op) { return find_key(*op, key.text) != nullptr; })) {
        return;
    }
    std::vector<std::string> known;
    std::string advice;
    const auto consider = [&](const std::vector<Key>& keys) {
        for (const Key& candidate : keys) {
            if (std::find(known.begin(), known.end(), candidate.name) == known.end()) {
                known.push_back(candidate.name);
            }
            if (advice.empty() &&
                std::count(candidate.known_as.begin(), candidate.known_as.end(), lowercase(key.text)) > 0) {
                advice = fmt::format("did you mean '{}'?", candidate.name);
            }
        }
    };
    for (const Operator* op : ops) {
        consider(op->keys);
    }
    consider(common_keys());
    known.insert(known.end(), others.begin(), others.end());
    advice = advice.empty() ? key_advice(key.text, known) : advice;
    key.fail(ops.size() == 1 ? fmt::format("{} has no key {}; {}", ops[0]->name, key.shown(), advice)
                             : fmt::format("no operator here has the key {}; {}", key.shown(), advice));
}

YamlNode parse_assignment(const std::string& assignment) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
        throw InputError(fmt::format("--set takes KEY=YAML, such as dtype=f16, but this is '{}'", assignment));
    }
    std::vector<YamlNode> values = parse_yaml(assignment.substr(equals + 1), "--set");
    if (values.size() != 1) {
        throw InputError(fmt::format("--set '{}' needs one value after the '='", assignment));
    }
    YamlNode key;
    key.kind = YamlNode::Kind::scalar;
    key.text = assignment.substr(0, equals);
    key.text.erase(key.text.find_last_not_of(' ') + 1);
    key.origin = values[0].origin;
    key.line = 1;
    YamlNode mapping = key;
    mapping.kind = YamlNode::Kind::mapping;
    mapping.text.clear();
    mapping.keys = {key};
    mapping.items = std::move(values);
    return mapping;
}

Value full_form(const Key& key, const Value& value) {
    if (value.is(Value::Kind::text) || value.is(Value::Kind::null)) {
        return value;
    }
    if (key.is_per_axis()) {
        Value::List numbers = value.is(Value::Kind::list) ? value.list() : Value::List{value};
        for (Value& number : numbers) {
            number = key.kind == KeyKind::reals ? Value(number.real()) : number;
        }
        return numbers;
    }
    const auto side = [&](const char* name) {
        return Value::Entry(name, !value.is(Value::Kind::mapping) ? value : value.has(name) ? value.at(name) : 0);
    };
    switch (key.kind) {
        case KeyKind::real:
            return value.real();
        case KeyKind::pair:
            return Value::mapping({side("h"), side("w")});
        case KeyKind::border:
            return Value::mapping({side("top"), side("left"), side("bottom"), side("right")});
        default:
            return value;
    }
}

Value short_form(const Key& key, const Value& value) {
    if (key.is_per_axis() && value.is(Value::Kind::list) && value.list().size() == 1) {
        return value.list()[0];
    }
    if ((key.kind != KeyKind::pair && key.kind != KeyKind::border) || !value.is(Value::Kind::mapping)) {
        return value;
    }
    const std::vector<Value::Entry>& sides = value.entries();
    if (std::all_of(sides.begin(), sides.end(), [&](const auto& side) { return side.second == sides[0].second; })) {
        return sides[0].second;
    }
    Value shorter = full_form(key, value);
    if (key.kind == KeyKind::border) {
        std::erase_if(shorter.entries(), [](const Value::Entry& side) { return side.second.integer() == 0; });
    }
    return shorter;
}

}  // namespace aclbench
