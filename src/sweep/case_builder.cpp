#include "sweep/case_builder.h"

#include <algorithm>

#include "base/text.h"
#include "op/schema.h"
#include "op/user_operator.h"
#include "sweep/contents.h"
#include "sweep/keys.h"
#include "sweep/placement.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

bool has_word(const Value& keys, std::string_view key, std::string_view word) {
    const Value* value = keys.find(key);
    return value != nullptr && value->is_word(word);
}

int64_t integer_or(const Value& keys, std::string_view key, int64_t fallback) {
    const Value* value = keys.find(key);
    return value != nullptr ? value->integer() : fallback;
}

/// Restates shapes and permutations that were written innermost axis first.
void from_acl_order(const Operator& op, Value& keys) {
    const auto reverse = [](Value& list) { std::reverse(list.list().begin(), list.list().end()); };
    for (const Key& key : op.keys) {
        Value* value = keys.find(key.name);
        if (value == nullptr || !value->is(Value::Kind::list)) {
            continue;
        }
        if (key.kind == KeyKind::shape || key.is_per_axis()) {
            reverse(*value);
        } else if (key.kind == KeyKind::shapes) {
            std::for_each(value->list().begin(), value->list().end(), reverse);
        } else if (key.kind == KeyKind::permutation) {
            Value::List& axes = value->list();
            while (axes.size() < keys.at("shape").list().size()) {
                axes.emplace_back(axes.size());
            }
            for (Value& axis : axes) {
                // A negative axis counts from the other end in either order.
                const int64_t given = axis.integer();
                const int64_t rank = std::ssize(axes);
                axis = given >= rank || given < -rank ? given : given < 0 ? -1 - given : rank - 1 - given;
            }
            reverse(*value);
        }
    }
}

/// The case line with each file's path replaced by a hash of its content.
uint64_t hash_of(const Value& mapping) {
    if (!mapping.has("data") && !mapping.has("expect")) {
        return hash_bytes(mapping.to_yaml());
    }
    Value portable = mapping;
    const auto by_content = [](Value& path) { path = "fnv" + content_hash(path.text()); };
    for (Value* files : {portable.find("data"), portable.find("expect")}) {
        if (files != nullptr && files->is(Value::Kind::text)) {
            by_content(*files);
        } else if (files != nullptr) {
            std::ranges::for_each(files->entries(), by_content, &Value::Entry::second);
        }
    }
    return hash_bytes(portable.to_yaml());
}

uint64_t logical_hash_of(const Operator& op, Value mapping) {
    std::erase_if(mapping.entries(), [&](const Value::Entry& entry) {
        const Key* key = find_key(op, entry.first);
        return key != nullptr && !key->affects_values;
    });
    return hash_of(mapping);
}

void read_run_settings(Case& made) {
    const Value& mapping = made.mapping;
    made.padded_after_configure = mapping.has("padding_applied");
    made.threads = static_cast<int>(integer_or(mapping, "threads", 0));
    made.schedule = {mapping.has("schedule") ? Schedule::Strategy::dynamic : Schedule::Strategy::fixed,
                     integer_or(mapping, "windows", 0)};
    if (const Value* values = mapping.find("values")) {
        made.values = values->is_word("wide") ? Values::wide : Values::special;
    }
    if (const Value* tolerance = mapping.find("tolerance")) {
        made.tolerance = Tolerance{tolerance->at("abs").real(), tolerance->at("rel").real()};
    }
    if (const Value* status = mapping.find("expect_status")) {
        made.expected_status = status->is_word("invalid") ? ExpectedStatus::invalid : ExpectedStatus::unsupported;
    }
}

}  // namespace

CaseBuilder::CaseBuilder(const Operator& op, const Value& keys)
    : op_(op), keys_(keys), own_keys_(operator_keys(op, keys)) {
    resolve_own_keys();
    dtype_ = canonical_dtype(op, own_keys_, keys.has("dtype") ? keys.at("dtype") : Value());
    for (const std::string_view key : {"dtype", "format", "padding", "quant", "fill", "data"}) {
        const Value* tensors = keys.find(key);
        if (tensors == nullptr || !tensors->is(Value::Kind::mapping)) {
            continue;
        }
        const std::vector<std::string> names = tensor_names(op, own_keys_);
        for (const auto& [name, value] : tensors->entries()) {
            if (!value.is(Value::Kind::integer) && std::count(names.begin(), names.end(), name) == 0) {
                throw InputError(fmt::format("{} names '{}', but this case's tensors are {}", key, name, join(names)));
            }
        }
    }
}

void CaseBuilder::resolve_own_keys() {
    for (const Key& key : op_.keys) {
        const Value* value = own_keys_.find(key.name);
        if (value == nullptr && !key.optional) {
            throw InputError(fmt::format("{} needs the key '{}'{}", op_.name, key.name,
                                         key.kind == KeyKind::choice ? ", one of: " + join(key.words) : ""));
        }
        if (value != nullptr && key.kind == KeyKind::permutation && !value->is(Value::Kind::list)) {
            throw InputError(fmt::format("{}: all is several cases, not one", key.name));
        }
    }
    if (has_word(keys_, "dim_order", "acl")) {
        from_acl_order(op_, own_keys_);
    }
    validity_ = verdict_of([&] { resolve_keys(op_, own_keys_); });
}

const Problem& CaseBuilder::described() {
    if (problem_) {
        return *problem_;
    }
    Problem& problem = problem_.emplace();
    if (validity_.ok()) {
        validity_ = verdict_of([&] { problem = describe(op_, own_keys_, dtype_); });
    }
    if (!validity_.ok()) {
        const std::vector<std::string> outputs = output_names(op_);
        const Value& first = dtype_.is(Value::Kind::text) ? dtype_ : dtype_.entries().front().second;
        for (const std::string& name : tensor_names(op_, own_keys_)) {
            const Role role = std::ranges::count(outputs, name) > 0 ? Role::output : Role::input;
            problem.tensors.push_back(
                TensorDesc::dense(name, role, parse_dtype(first.text()).value_or(DType::f32), {1, 1}));
        }
    }
    problem.set_in_place(integer_or(keys_, "in_place", 0) != 0);
    return problem;
}

std::vector<Value> CaseBuilder::paddings() {
    const Value* padding = keys_.find("padding");
    if (padding != nullptr && padding->is_word("edge")) {
        return edge_paddings(described());
    }
    return {padding != nullptr ? canonical_padding(*padding, described()) : Value()};
}

Case CaseBuilder::with_identity(const Value& padding) {
    Case made;
    made.op = &op_;
    made.name = keys_.has("name") ? keys_.at("name").text() : "";
    made.count = integer_or(keys_, "count", 1);
    made.timed = integer_or(keys_, "time", 1) != 0;

    Value& mapping = made.mapping = Value::mapping();
    mapping.entries().reserve(keys_.entries().size() + 2);
    mapping.set("op", op_.name);
    for (const Key& key : op_.keys) {
        if (const Value* value = own_keys_.find(key.name)) {
            if (Value shortest = short_form(key, *value); shortest != short_form(key, key.fallback)) {
                mapping.set(key.name, std::move(shortest));
            }
        }
    }
    const auto copy = [&](std::string_view name) {
        if (const Value* value = keys_.find(name); value != nullptr && *value != find_key(op_, name)->fallback) {
            mapping.set(name, *value);
        }
    };
    if (!dtype_.is_word("f32")) {
        mapping.set("dtype", dtype_);
    }
    if (keys_.has("quant") || keys_.has("fill") || keys_.has("data")) {
        add_canonical_contents(keys_, described(), mapping);
    }
    copy("values");
    if (keys_.has("expect")) {
        add_canonical_expect(keys_.at("expect"), output_names(op_), mapping);
    }
    copy("tolerance");
    copy("in_place");
    if (Value format = keys_.has("format") ? canonical_format(keys_.at("format"), described()) : Value();
        !format.is(Value::Kind::null)) {
        mapping.set("format", std::move(format));
    }
    if (!padding.is(Value::Kind::null)) {
        mapping.set("padding", padding);
    }
    for (const std::string_view name : {"padding_applied", "threads", "schedule", "windows", "expect_status"}) {
        copy(name);
    }
    made.id = op_.user ? hash_bytes(op_.user->signature, hash_of(mapping)) : hash_of(mapping);
    return made;
}

Case CaseBuilder::identify(const Value& padding) {
    return keys_.has("data") || keys_.has("expect") ? build(padding, 0) : with_identity(padding);
}

Case CaseBuilder::build(const Value& padding, uint64_t seed) {
    Case made = with_identity(padding);
    made.logical_id = logical_hash_of(op_, made.mapping);
    read_run_settings(made);
    const Problem& dense = described();
    made.validity = validity_;
    if (!validity_.ok()) {
        return made;
    }
    made.problem = dense;
    made.validity = verdict_of([&] {
        if (const Value* formats = made.mapping.find("format")) {
            apply_formats(*formats, made.problem);
        }
        if (!padding.is(Value::Kind::null)) {
            Random random(hash_combine(seed, made.id));
            apply_padding(padding, made.problem, random);
        }
        require_types(op_, made.problem);
        apply_contents(made, seed);
        require(validate_problem(op_, made.problem));
    });
    if (made.validity.ok()) {
        check_files(made);
    }
    return made;
}

}  // namespace aclbench
