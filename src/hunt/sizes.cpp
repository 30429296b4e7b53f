#include "hunt/sizes.h"

#include <algorithm>
#include <cmath>

#include "hunt/numbers.h"
#include "op/schema.h"
#include "sweep/case_stream.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

/// One whole number among an operator's keys that is a size or a distance.
struct Number {
    Value* value;
    const Key* key;
    /// In a shape, its axis counted from the last. Otherwise -1.
    int64_t axis = -1;

    int64_t get() const { return value->integer(); }
    bool is_window() const { return key->kind == KeyKind::pair || key->kind == KeyKind::border; }
    /// A stride, a dilation or a border, as against an extent.
    bool is_option() const { return is_window() && !key->fallback.is(Value::Kind::null); }
};

/// A valid case's own keys, with the means to change its numbers and keep it valid.
class Draft {
public:
    Draft(const HuntTarget& hunted, DType dtype, const Value& keys)
        : hunted_(&hunted), dtype_(dtype), keys_(operator_keys(hunted.op, keys)) {
        measure();
    }

    const Value& keys() const { return keys_; }
    bool valid() const { return steps_ > 0; }
    double steps() const { return steps_; }
    int64_t output_bytes() const { return output_bytes_; }
    /// The product of the output's extents but the last.
    int64_t output_rows() const { return output_rows_; }

    /// In a fixed order. They point into this draft.
    std::vector<Number> numbers() {
        std::vector<Number> found;
        for (const Key& key : hunted_->op.keys) {
            Value* value = keys_.find(key.name);
            if (value == nullptr || key.is_held) {
                continue;
            }
            const auto add_shape = [&](Value& shape) {
                for (int64_t axis = 0; axis < std::ssize(shape.list()); ++axis) {
                    found.push_back({&shape.list()[axis], &key, std::ssize(shape.list()) - 1 - axis});
                }
            };
            if (key.kind == KeyKind::shape) {
                add_shape(*value);
            } else if (key.kind == KeyKind::shapes) {
                std::for_each(value->list().begin(), value->list().end(), add_shape);
            } else if (key.kind == KeyKind::integer || key.kind == KeyKind::pair || key.kind == KeyKind::border) {
                for (Value* number : integers_in(*value)) {
                    found.push_back({number, &key});
                }
            }
        }
        return found;
    }

    /// Lets `change` edit the numbers. Empty if the case is then invalid.
    template <class Change>
    std::optional<Draft> changed(Change change) const {
        Draft copy = *this;
        change(copy.numbers());
        copy.measure();
        return copy.valid() ? std::optional(std::move(copy)) : std::nullopt;
    }

    /// Sets one number, and with it whichever others the operator's rules tie to it.
    std::optional<Draft> resized(size_t index, int64_t size) const {
        const auto with = [&](auto is_tied) {
            return changed([&](const std::vector<Number>& all) {
                const int64_t old = all[index].get();
                for (const Number& other : all) {
                    if (other.get() == old && is_tied(other, all[index], old)) {
                        *other.value = size;
                    }
                }
                *all[index].value = size;
            });
        };
        using Tie = bool (*)(const Number&, const Number&, int64_t);
        const std::initializer_list<Tie> ties{
            [](const Number&, const Number&, int64_t) { return false; },
            // The same axis of the other operands.
            [](const Number& other, const Number& own, int64_t) { return own.axis >= 0 && other.axis == own.axis; },
            // The groups, channels and filters of a depthwise convolution, say.
            [](const Number& other, const Number&, int64_t old) { return old > 1 && !other.is_window(); }};
        for (const Tie tie : ties) {
            if (std::optional<Draft> draft = with(tie)) {
                return draft;
            }
        }
        // A window needs an image that holds it.
        for (size_t other = 0; other < count_; ++other) {
            std::optional<Draft> draft = changed([&](const std::vector<Number>& all) {
                const int64_t growth = size - std::exchange(*all[index].value, size).integer();
                if (all[index].is_window() && all[other].axis >= 0 && growth > 0) {
                    *all[other].value = all[other].get() + 4 * growth;
                }
            });
            if (draft) {
                return draft;
            }
        }
        return std::nullopt;
    }

    /// The indices of the numbers that are options, or of those that are not.
    Dims indices(bool of_options) {
        Dims chosen;
        const std::vector<Number> all = numbers();
        for (int64_t index = 0; index < std::ssize(all); ++index) {
            if (all[index].is_option() == of_options) {
                chosen.push_back(index);
            }
        }
        return chosen;
    }

private:
    void measure() {
        const std::optional<Case> resolved =
            hunted_->resolve(Value(keys_).set("op", hunted_->op.name).set("dtype", dtype_name(dtype_)));
        steps_ = resolved ? steps_of(*resolved) : 0;
        output_bytes_ = resolved ? resolved->problem.output().buffer_bytes() : 0;
        const Dims shape = resolved ? resolved->problem.output().shape : Dims();
        output_rows_ = shape.empty() ? 1 : element_count(Dims(shape.begin(), shape.end() - 1));
        count_ = numbers().size();
    }

    const HuntTarget* hunted_;
    DType dtype_;
    Value keys_;
    double steps_ = 0;
    int64_t output_bytes_ = 0;
    int64_t output_rows_ = 0;
    size_t count_ = 0;
};

/// Halves extents, the large ones first, until the case is affordable. `spared` is the index of one to leave alone.
std::optional<Draft> cropped(Draft draft, int64_t max_steps, int64_t spared, ShapeRandom& random) {
    const Dims extents = draft.indices(false);
    for (int attempt = 0; attempt < 60 && draft.steps() > static_cast<double>(max_steps); ++attempt) {
        const std::vector<Number> all = draft.numbers();
        const auto size_at = [&](int64_t index) { return index == spared ? 0 : all[index].get(); };
        const int64_t index =
            std::max({random.pick(extents), random.pick(extents), random.pick(extents), random.pick(extents)},
                     [&](int64_t left, int64_t right) { return size_at(left) < size_at(right); });
        std::optional<Draft> smaller =
            size_at(index) > 1 ? draft.resized(index, (size_at(index) + 1) / 2) : std::nullopt;
        if (smaller && (spared < 0 || smaller->numbers()[spared].get() == all[spared].get())) {
            draft = std::move(*smaller);
        }
    }
    return draft.steps() <= static_cast<double>(max_steps) ? std::optional(std::move(draft)) : std::nullopt;
}

std::optional<Draft> with_equal_sizes(Draft draft, ShapeRandom& random) {
    const Dims extents = draft.indices(false);
    const Dims options = draft.indices(true);
    const int64_t from = random.pick(extents);
    const int64_t to = random.pick(options.empty() || random.chance(0.6) ? extents : options);
    const double roll = random.unit();
    const std::optional<Draft> equal = draft.changed([&](const std::vector<Number>& all) {
        std::vector<std::array<Value*, 2>> pairs;  // Heights and widths.
        for (size_t index = 1; index < all.size(); ++index) {
            if (all[index].key == all[index - 1].key &&
                (all[index].key->kind == KeyKind::pair || all[index].axis == 0)) {
                pairs.insert(pairs.end(), all[index].is_option() ? 1 : 3, {all[index - 1].value, all[index].value});
            }
        }
        if (roll < 0.5 && !options.empty()) {
            const auto [source, target] = std::pair(random.pick(pairs), random.pick(pairs));
            *target[0] = source[0]->integer();
            *target[1] = source[1]->integer();
        } else if (roll < 0.7) {
            const int64_t size = std::max<int64_t>(all[from].get(), 2);
            for (const Number& number : all) {
                if (!number.is_window() && (number.get() > 1 || random.chance(0.5))) {
                    *number.value = size;
                }
            }
        } else if (all[from].get() > 1) {
            *all[to].value = all[from].get();
        }
    });
    return equal && equal->keys() != draft.keys() ? equal : std::nullopt;
}

/// Limits are mostly those of a block (1,024), of a grid or a 16-bit counter (65,535), or of a table of taps (128).
std::optional<Draft> with_long_axis(Draft draft, int64_t turn, int64_t max_steps, ShapeRandom& random) {
    const Dims extents = draft.indices(false);
    const Dims options = draft.indices(true);
    const int64_t index =
        !options.empty() && random.chance(0.12) ? random.pick(options) : extents[turn % std::ssize(extents)];
    const int64_t limit = draft.numbers()[index].is_window() ? random.pick({128, 256})
                          : max_steps > (1 << 22)            ? 1 << 20
                          : max_steps > (1 << 19)            ? 1 << 16
                                                             : random.pick({1024, 4096, 8192});
    const int64_t size = limit + random.pick<int64_t>({1, 2, 3, limit / 16, random.between(1, limit / 8)});
    const std::optional<Draft> grown = draft.resized(index, size);
    return grown ? cropped(*grown, max_steps, index, random) : std::nullopt;
}

/// Kernels switch to streaming stores, or split their work, where the output leaves a cache.
std::optional<Draft> with_large_output(Draft draft, int64_t turn, ShapeRandom& random) {
    const int64_t bytes = int64_t{4 << 20} << (turn % 10 == 4 ? 1 : 0);
    const Dims extents = draft.indices(false);
    for (int attempt = 0; attempt < 80 && draft.output_bytes() < bytes; ++attempt) {
        const int64_t index = random.pick(extents);
        const double missing = static_cast<double>(bytes) / static_cast<double>(draft.output_bytes());
        const double factor = std::min(missing, static_cast<double>(random.between(2, 40)));
        // An odd size leaves a tail for every vector width.
        const auto size = static_cast<int64_t>(std::ceil(static_cast<double>(draft.numbers()[index].get()) * factor));
        std::optional<Draft> grown = draft.resized(index, turn % 4 == 3 ? size : size | 1);
        // Sizes that lengthen sums would cost much and add no output.
        const auto cost = [](const Draft& one) { return one.steps() / static_cast<double>(one.output_bytes()); };
        if (grown && cost(*grown) <= 1.2 * cost(draft) && grown->output_bytes() < bytes + bytes / 4) {
            draft = std::move(*grown);
        }
    }
    // The limit is for each byte, since a narrow type needs more outputs to fill the same cache.
    constexpr double most_steps_per_byte = 5;
    const bool fits = draft.output_bytes() >= bytes &&
                      draft.steps() <= most_steps_per_byte * static_cast<double>(draft.output_bytes());
    return fits ? std::optional(std::move(draft)) : std::nullopt;
}

/// An affordable part of a layer. Half of the time, some of its sizes are off by one.
std::optional<Draft> near_layer(Draft draft, int64_t max_steps, ShapeRandom& random) {
    std::optional<Draft> layer = draft.valid() ? cropped(std::move(draft), max_steps, -1, random) : std::nullopt;
    if (!layer || random.chance(0.5)) {
        return layer;
    }
    for (const int64_t index : layer->indices(false)) {
        const int64_t size = layer->numbers()[index].get();
        if (size > 3 && random.chance(0.5)) {
            layer = layer->resized(index, size + random.pick({-1, 1})).value_or(*layer);
        }
    }
    return layer;
}

Value with_options_of(const Value& generated, Value layer, const Operator& op) {
    for (const Key& key : op.keys) {
        const bool is_option = key.kind == KeyKind::choice || key.kind == KeyKind::boolean || key.kind == KeyKind::real;
        if (is_option && generated.has(key.name)) {
            layer.set(key.name, generated.at(key.name));
        }
    }
    return layer;
}

}  // namespace

SizeSource::SizeSource(const HuntTarget& hunted) : hunted_(hunted) {
    SweepSelection selection;
    for (const std::string& layer : hunted.op.real_layers) {
        selection.cases.push_back(fmt::format("{{op: {}, {}}}", hunted.op.name, layer));
    }
    if (!selection.cases.empty()) {
        CaseStream stream(selection, hunted.catalogue);
        while (const std::optional<Case> layer = stream.next()) {
            layers_.push_back(layer->mapping);
        }
    }
}

std::optional<Value> SizeSource::draw(Sizes sizes, int64_t turn, DType dtype, int64_t max_steps,
                                      ShapeRandom& random) const {
    const Operator& op = hunted_.op;
    if (sizes == Sizes::edge || sizes == Sizes::round || sizes == Sizes::large) {
        random.set_extents(sizes == Sizes::round   ? ShapeRandom::Extents::round
                           : sizes == Sizes::large ? ShapeRandom::Extents::large
                                                   : ShapeRandom::Extents::independent);
        Value keys = generate_keys(op, random, dtype, max_steps);
        random.set_extents(ShapeRandom::Extents::independent);
        return keys;
    }
    constexpr int64_t small_steps = 150;
    for (int attempt = 0; attempt < 20; ++attempt) {
        const Draft start(hunted_, dtype,
                          generate_keys(op, random, dtype, sizes == Sizes::equal ? max_steps / 4 : small_steps));
        std::optional<Draft> draft;
        if (!start.valid() || Draft(start).indices(false).empty()) {
            continue;
        }
        if (sizes == Sizes::equal) {
            draft = with_equal_sizes(start, random);
            draft = draft && draft->steps() <= 8 * static_cast<double>(max_steps) ? draft : std::nullopt;
        } else if (sizes == Sizes::long_axis && hunted_.target.device.simulated) {
            // Kernels often give each row a block of its own, which a simulator runs slowly.
            draft = with_long_axis(start, turn + attempt, max_steps, random);
            draft = draft && draft->output_rows() <= 4 ? draft : std::nullopt;
        } else if (sizes == Sizes::long_axis) {
            draft = with_long_axis(start, turn, max_steps, random);
        } else if (sizes == Sizes::large_output) {
            draft = with_large_output(start, turn, random);
        } else if (!layers_.empty()) {
            draft = near_layer({hunted_, dtype, with_options_of(start.keys(), random.pick(layers_), op)}, max_steps,
                               random);
        }
        if (draft) {
            return draft->keys();
        }
    }
    return std::nullopt;
}

}  // namespace aclbench
