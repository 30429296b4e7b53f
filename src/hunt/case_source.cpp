#include "hunt/case_source.h"

#include <algorithm>

#include "base/text.h"
#include "hunt/edge_placement.h"
#include "hunt/edge_quantization.h"

namespace aclbench {
namespace {

/// After this many repeats in a row, the pinned keys and the backend are taken to leave no other case.
constexpr int most_repeats = 300;

/// Wide padding around very short rows can make a buffer hundreds of times its tensor.
bool is_mostly_padding(const Problem& problem) {
    return std::any_of(problem.tensors.begin(), problem.tensors.end(),
                       [](const TensorDesc& tensor) { return tensor.span > 6 * tensor.count() + 100'000; });
}

}  // namespace

CaseSource::CaseSource(const Quarry& quarry, const std::string& impl, uint64_t seed, bool sparse)
    : quarry_(quarry), seed_(hash_combine(seed, hash_bytes(quarry.op.name()))), sparse_(sparse) {
    if (impl == "all") {
        for (const std::string& name : quarry.target.implementations_of(quarry.op.name())) {
            if (name == without_isa(name)) {
                steerings_.emplace_back(quarry, name);
            }
        }
    }
    if (steerings_.empty()) {
        steerings_.emplace_back(quarry, impl);
    }
    reached_.resize(steerings_.size());
}

int64_t CaseSource::draw_steps(Dice& dice) const {
    const double roll = dice.unit();
    if (quarry_.target.device.simulated) {
        return roll < 0.4 ? 400 : 4000;
    }
    return roll < 0.12 ? 400 : roll < 0.8 ? 20'000 : roll < 0.95 ? 300'000 : roll < 0.996 ? 3'000'000 : 30'000'000;
}

Value CaseSource::draw_placement(const Case& dense, Value keys, Dice& dice) const {
    if (quarry_.pins.pins("padding")) {
        return keys;
    }
    const DeviceInfo& device = quarry_.target.device;
    if (dice.chance(device.has_image_from_buffer ? 0.15 : 0.04)) {
        keys.set("padding", wide_placement(dense.problem, dice));
    } else if (dice.chance(0.8)) {
        keys.set("padding", random_placement(dense.problem, dice));
    }
    if (needs_flush_placement(device) && dice.chance(0.3)) {
        if (const std::optional<Case> placed = quarry_.resolve(keys)) {
            keys.set("padding", flush_placement(placed->problem, device));
        }
    }
    return keys;
}

void CaseSource::draw_threading(Value& keys, Dice& dice) const {
    const auto maybe = [&](const char* name, double probability, Value value) {
        if (dice.chance(probability) && !quarry_.pins.pins(name)) {
            keys.set(name, std::move(value));
        }
    };
    maybe("threads", 0.35, dice.chance(0.09) ? dice.pick({26, 66, 66}) : dice.pick({1, 1, 1, 2, 2, 3, 3, 4, 5, 7}));
    maybe("schedule", 0.2, "dynamic");
    maybe("windows", 0.3, dice.pick<int64_t>({2, 3, 5, 7, 26, 66, dice.between(2, 130)}));
}

std::optional<Case> CaseSource::place(Lane& lane, const Steering& steering, const Value& keys, Dice& dice) const {
    std::optional<Case> plain = quarry_.resolve(keys);
    if (!plain) {
        return plain;
    }
    const bool may_be_sparse = sparse_ && quarry_.target.device.has_guard_pages && !quarry_.pins.pins("padding");
    // A backend may take some paddings and not others.
    for (int attempt = 0; attempt < 8; ++attempt) {
        const bool spread = may_be_sparse && dice.chance(0.25);
        Value placed = spread ? Value(keys).set("padding", sparse_placement(plain->problem, dice))
                              : draw_placement(*plain, keys, dice);
        if (is_quantized(plain->problem.dtype()) && !quarry_.pins.pins("quant") && dice.chance(0.35)) {
            placed.set("quant", edge_quantization(plain->problem, dice));
        }
        if (!quarry_.target.uses_opencl && attempt < 6) {
            draw_threading(placed, dice);
        }
        // Asked of the padded tensors first: `configure` may accept dense ones, only for the case to be refused then.
        std::optional<Case> candidate = quarry_.resolve(placed);
        if (!candidate || (!spread && !quarry_.pins.pins("padding") && is_mostly_padding(candidate->problem)) ||
            lane.offer(quarry_.target_index, *candidate, steering.impl()).front().verdict.status ==
                CaseStatus::unsupported) {
            continue;
        }
        if (candidate->mapping.has("padding") && !quarry_.pins.pins("padding_applied") && dice.chance(0.25)) {
            return quarry_.resolve(placed.set("padding_applied", "after_configure"));
        }
        return candidate;
    }
    return plain;
}

std::optional<Case> CaseSource::next(Lane& lane) {
    for (int repeat = 0; repeat < most_repeats; ++repeat) {
        const size_t turn = draws_ % steerings_.size();
        Dice dice(hash_combine(seed_, draws_++));
        const int64_t steps = draw_steps(dice);
        const std::optional<Value> keys = steerings_[turn].draw(lane, dice, steps);
        if (!keys) {
            continue;
        }
        reached_[turn] = true;
        std::optional<Case> placed = place(lane, steerings_[turn], *keys, dice);
        if (placed && seen_.insert(placed->id).second) {
            return placed;
        }
    }
    return std::nullopt;
}

int64_t CaseSource::refused() const {
    int64_t total = 0;
    for (const Steering& steering : steerings_) {
        total += steering.refused();
    }
    return total;
}

std::vector<std::string> CaseSource::unreached() const {
    std::vector<std::string> sentences;
    for (size_t index = 0; index < std::min<size_t>(steerings_.size(), draws_); ++index) {
        const Steering& steering = steerings_[index];
        if (reached_[index]) {
            continue;
        }
        const std::string name = steering.impl().empty() ? quarry_.target.name : steering.impl();
        sentences.push_back(steering.refused() == 0
                                ? fmt::format("no valid {} has the keys that --set pins", quarry_.op.name())
                                : fmt::format("{} accepted none of {} candidates: {}", name, steering.refused(),
                                              join(steering.last_refusals(), "; or ")));
    }
    return sentences;
}

}  // namespace aclbench
