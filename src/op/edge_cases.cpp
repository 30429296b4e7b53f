#include <algorithm>
#include <numeric>

#include "op/schema.h"
#include "op/shape_random.h"

namespace aclbench {
namespace {

/// `shape` is the case's first one, which every other key goes with.
Value draw_key(const Key& key, const Dims& shape, ShapeRandom& random) {
    const int64_t last_axis = std::ssize(shape) - 1;
    switch (key.kind) {
        case KeyKind::shape:
            return shape;
        case KeyKind::choice:
            return random.pick(key.words);
        case KeyKind::boolean:
            return random.chance(0.5);
        case KeyKind::axis:
            return random.chance(0.5) ? last_axis : random.between(0, last_axis);
        case KeyKind::axes:
            return Dims{random.between(0, last_axis)};
        case KeyKind::integer:
            return std::max(key.minimum, random.extent(*std::max_element(shape.begin(), shape.end())));
        case KeyKind::real:
            return key.fallback.is(Value::Kind::null) || random.chance(0.5)
                       ? 0.25 * static_cast<double>(random.between(-8, 8))
                       : key.fallback;
        default:
            return key.fallback;
    }
}

/// Empty if the keys are invalid.
std::optional<Problem> valid_problem(const Operator& op, Value keys, DType dtype) {
    for (const Key& key : op.keys) {
        if (!keys.has(key.name) && !key.fallback.is(Value::Kind::null)) {
            keys.set(key.name, key.fallback);
        }
    }
    Problem problem;
    const Status status = verdict_of([&] {
        resolve_keys(op, keys);
        problem = describe(op, keys, dtype_name(dtype));
        require(validate_problem(op, problem));
    });
    return status.ok() ? std::optional(std::move(problem)) : std::nullopt;
}

/// They point into `keys`.
std::vector<Value::List*> shapes_in(const Operator& op, Value& keys) {
    std::vector<Value::List*> shapes;
    for (const Key& key : op.keys) {
        if (Value* value = keys.find(key.name); value != nullptr && key.kind == KeyKind::shape) {
            shapes.push_back(&value->list());
        } else if (value != nullptr && key.kind == KeyKind::shapes) {
            for (Value& shape : value->list()) {
                shapes.push_back(&shape.list());
            }
        }
    }
    return shapes;
}

/// The case without one axis of its shapes, which are aligned at their ends. Empty if a key needs that axis.
std::optional<Value> without_axis(const Operator& op, Value keys, int64_t dropped, int64_t rank) {
    for (Value::List* shape : shapes_in(op, keys)) {
        if (const int64_t own = dropped - rank + std::ssize(*shape); own >= 0 && shape->size() > 1) {
            shape->erase(shape->begin() + own);
        }
    }
    for (const Key& key : op.keys) {
        Value* value = keys.find(key.name);
        if (value != nullptr && key.is_per_axis() && value->list().size() > 1) {
            const int64_t own = dropped - key.first_axis;
            if (own < 0 || own >= std::ssize(value->list())) {
                return std::nullopt;
            }
            value->list().erase(value->list().begin() + own);
        }
        if (value == nullptr ||
            (key.kind != KeyKind::axis && key.kind != KeyKind::axes && key.kind != KeyKind::permutation)) {
            continue;
        }
        Dims rest;
        for (const int64_t given : key.kind == KeyKind::axis ? Dims{value->integer()} : value->integers()) {
            if (const int64_t axis = given < 0 ? given + rank : given; axis != dropped) {
                rest.push_back(axis > dropped ? axis - 1 : axis);
            }
        }
        if (rest.empty()) {
            return std::nullopt;
        }
        *value = key.kind == KeyKind::axis ? Value(rest.front()) : Value(rest);
    }
    return keys;
}

/// Lowers one axis in every shape that shares its extent, since operands must mostly agree.
void add_shorter_axes(const Operator& op, Value keys, int64_t from_end, std::vector<Value>& simpler) {
    std::vector<Value*> extents;
    int64_t longest = 0;
    for (Value::List* shape : shapes_in(op, keys)) {
        if (from_end <= std::ssize(*shape)) {
            extents.push_back(&*(shape->end() - from_end));
            longest = std::max(longest, extents.back()->integer());
        }
    }
    std::erase_if(extents, [&](const Value* extent) { return extent->integer() != longest; });
    for (const int64_t shorter : {int64_t{1}, int64_t{2}, longest / 2, longest - 1}) {
        if (extents.size() > 1 && shorter >= 1 && shorter < longest) {
            std::ranges::for_each(extents, [&](Value* extent) { *extent = shorter; });
            simpler.push_back(keys);
        }
    }
}

}  // namespace

Value generate_keys(const Operator& op, ShapeRandom& random, DType dtype, int64_t max_steps) {
    if (op.generate) {
        return op.generate(random, dtype, max_steps);
    }
    Value keys;
    for (int attempt = 0; attempt < 20 && (attempt == 0 || !valid_problem(op, keys, dtype)); ++attempt) {
        const Dims shape = random.full_shape(random.rank(), max_steps / 8);
        for (const Key& key : op.keys) {
            if (Value value = draw_key(key, shape, random); !value.is(Value::Kind::null)) {
                keys.set(key.name, std::move(value));
            }
        }
    }
    return keys;
}

std::vector<Value> simpler_keys(const Operator& op, const Value& keys) {
    if (op.simplify) {
        return op.simplify(keys);
    }
    std::vector<Value> simpler;
    for (const Key& key : op.keys) {
        const int64_t listed = key.kind == KeyKind::shapes ? std::ssize(keys.at(key.name).list()) : 0;
        for (int64_t dropped = listed; listed > 1 && dropped-- > 0;) {
            Value::List& rest = simpler.emplace_back(keys).find(key.name)->list();
            rest.erase(rest.begin() + dropped);
        }
    }
    Value copy = keys;
    int64_t rank = 0;
    for (const Value::List* shape : shapes_in(op, copy)) {
        rank = std::max(rank, std::ssize(*shape));
    }
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (std::optional<Value> flatter = rank > 1 ? without_axis(op, keys, axis, rank) : std::nullopt) {
            simpler.push_back(std::move(*flatter));
        }
        add_shorter_axes(op, keys, rank - axis, simpler);
    }
    for (const Key& key : op.keys) {
        if (key.kind == KeyKind::permutation) {
            Dims identity(rank);
            std::iota(identity.begin(), identity.end(), 0);
            simpler.emplace_back(keys).set(key.name, identity);
        }
    }
    return simpler;
}

Problem sample_problem(const Operator& op) {
    ShapeRandom random(0);
    const DType dtype = op.dtypes.front();
    for (int attempt = 0; attempt < 100; ++attempt) {
        if (std::optional<Problem> problem = valid_problem(op, generate_keys(op, random, dtype, 256), dtype)) {
            return std::move(*problem);
        }
    }
    throw std::logic_error(op.name + " generates no valid case");
}

}  // namespace aclbench
