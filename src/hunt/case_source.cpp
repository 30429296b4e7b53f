#include "hunt/case_source.h"

#include <algorithm>

#include "base/text.h"
#include "check/staged_tensor.h"
#include "hunt/edge_placement.h"
#include "hunt/edge_quantization.h"
#include "hunt/numbers.h"
#include "hunt/siblings.h"
#include "op/schema.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

/// After this many repeats in a row, the pinned keys and the backend are taken to leave no other case.
constexpr int most_repeats = 300;

/// Wide padding around very short rows can make a buffer hundreds of times its tensor.
bool is_mostly_padding(const Problem& problem, const DeviceInfo& device) {
    return std::any_of(problem.tensors.begin(), problem.tensors.end(), [&](const TensorDesc& tensor) {
        const int64_t affordable = (tensor.count() < 50'000 ? 6 : 2) * tensor.count() + 100'000;
        return tensor.span > affordable && !StagedTensor::is_sparse(tensor, device);
    });
}

/// One round of about a hundred cases: how many of each order. Shares that are left to chance would leave some rare
/// kind out of a short hunt, and would make its time vary widely.
constexpr std::pair<int, CaseSource::Order> schedule[] = {
    {8, {Sizes::edge, 400}},
    {34, {Sizes::edge, 20'000}},
    {5, {Sizes::edge, 300'000}},
    {16, {Sizes::equal, 20'000}},
    {12, {Sizes::round, 50'000}},
    {5, {Sizes::round, 300'000}},
    {3, {Sizes::large, 2'400'000}},
    {4, {Sizes::long_axis, 50'000}},
    {5, {Sizes::long_axis, 700'000}},
    {3, {Sizes::long_axis, 1'300'000}},
    {2, {Sizes::real_layer, 300'000}},
    {1, {Sizes::real_layer, 2'500'000}},
    {1, {Sizes::large_output, 12'000'000}},
};

/// Costly orders, of which each round has one in turn.
constexpr CaseSource::Order costly_orders[] = {{Sizes::round, 2'200'000},       {Sizes::real_layer, 2'500'000},
                                               {Sizes::long_axis, 10'000'000},  {Sizes::round, 2'200'000},
                                               {Sizes::real_layer, 2'500'000},  {Sizes::round, 2'200'000},
                                               {Sizes::real_layer, 10'000'000}, {Sizes::large, 17'000'000}};

/// Lazy set-up goes wrong only in a process's first calls.
constexpr uint64_t draws_per_process = 16;

/// Whether the accepted keys still have the sizes that were drawn. Steering may have had to give them up.
bool keeps_sizes(const Operator& op, const Value& accepted, const Value& drawn) {
    return std::ranges::all_of(op.keys, [&](const Key& key) {
        const Value* size = drawn.find(key.name);
        return size == nullptr || !is_size(key) || (accepted.has(key.name) && accepted.at(key.name) == *size);
    });
}

}  // namespace

CaseSource::CaseSource(const HuntTarget& hunted, const std::string& impl, uint64_t seed, bool sparse)
    : hunted_(hunted),
      seed_(hash_combine(seed, hash_bytes(hunted.op.name))),
      sparse_(sparse),
      sizes_(hunted),
      sibling_keys_(sibling_keys(hunted)) {
    if (impl == "all") {
        for (const std::string& name : hunted.target.implementations_of(hunted.op.name)) {
            if (name == without_isa(name)) {
                steerings_.emplace_back(hunted, name);
            }
        }
    }
    if (steerings_.empty()) {
        steerings_.emplace_back(hunted, impl);
    }
    reached_.resize(steerings_.size());
}

CaseSource::Order CaseSource::next_order(ShapeRandom& random) {
    if (orders_.empty()) {
        for (const auto& [count, order] : schedule) {
            orders_.insert(orders_.end(), count, order);
        }
        orders_.push_back(costly_orders[draws_ / (orders_.size() + 1) % std::size(costly_orders)]);
    }
    // The first cases are small, since a kernel that fails at once should be told so at once.
    constexpr int64_t small_orders = 42;
    const auto drawn = orders_.begin() + random.between(0, draws_ <= 8 ? small_orders - 9 : std::ssize(orders_) - 1);
    Order order = *drawn;
    orders_.erase(drawn);
    // Triton kernels often use blocks of 1,024 elements, which small cases never fill. The interpreter's time depends
    // on the number of blocks and hardly on their length, so long rows cost little.
    if (hunted_.target.device.simulated && hunted_.target.spec.kind == BackendSpec::Kind::python && draws_ % 4 == 3) {
        return {Sizes::long_axis, 100'000};
    }
    if (hunted_.target.device.simulated) {
        const bool can_be_small = order.sizes == Sizes::round || order.sizes == Sizes::equal;
        order = {can_be_small ? order.sizes : Sizes::edge, random.pick({400, 400, 4000, 4000, 4000})};
    }
    return order;
}

Value CaseSource::draw_placement(const Case& dense, double dense_share, ShapeRandom& random) const {
    const Problem& problem = dense.problem;
    const DeviceInfo& device = hunted_.target.device;
    if (random.chance(dense_share)) {
        return Value::mapping();
    }
    if (problem.has_empty_tensor() || dense.mapping.has("format")) {
        return random_placement(problem, random);
    }
    if (device.has_guard_pages && random.chance(sparse_ ? 0.3 : 0.07)) {
        return sparse_placement(problem, device.capabilities.host_addressable ? INT64_MAX : device.max_buffer_bytes,
                                random);
    }
    if (random.chance(device.has_image_from_buffer ? 0.15 : 0.04)) {
        return wide_placement(problem, random);
    }
    const double roll = random.unit();
    Value placement = roll < 0.15   ? broadcast_placement(problem, random)
                      : roll < 0.27 ? unit_axis_placement(problem, random)
                                    : random_placement(problem, random);
    if (needs_flush_placement(device) && random.chance(0.3)) {
        if (const std::optional<Case> placed = hunted_.resolve(Value(dense.mapping).set("padding", placement))) {
            placement = flush_placement(placed->problem, device);
        }
    }
    return placement;
}

void CaseSource::draw_values(const Case& dense, Value& keys, ShapeRandom& random) const {
    const bool varies = is_float(dense.problem.dtype()) || has_exact_output(hunted_.op, dense.problem);
    if (hunted_.pins.pins("values") || hunted_.op.moves_data || !varies) {
        return;
    }
    // They about double a case's cost, and few faults need both such values and a large case.
    const double often = steps_of(dense) < 100'000 && !hunted_.target.device.simulated ? 1 : 0.25;
    if (const double roll = random.unit(); roll < 0.65 * often) {
        keys.set("values", roll < 0.55 * often ? "wide" : "special");
    }
}

void CaseSource::draw_threading(Value& keys, ShapeRandom& random) const {
    const auto maybe = [&](const char* name, double probability, Value value) {
        if (random.chance(probability) && !hunted_.pins.pins(name)) {
            keys.set(name, std::move(value));
        }
    };
    maybe("threads", 0.35,
          random.chance(0.09) ? random.pick({26, 66, 66}) : random.pick({1, 1, 1, 2, 2, 3, 3, 4, 5, 7}));
    maybe("schedule", 0.2, "dynamic");
    maybe("windows", 0.3, random.pick<int64_t>({2, 3, 5, 7, 26, 66, random.between(2, 130)}));
}

bool CaseSource::is_accepted(CaseRunner& runner, const Steering& steering, const Case& candidate) const {
    return runner.offer(hunted_.target_index, candidate, steering.impl()).front().verdict.status !=
           CaseStatus::unsupported;
}

std::optional<Case> CaseSource::place(CaseRunner& runner, const Steering& steering, const Value& bare, Sizes sizes,
                                      ShapeRandom& random) const {
    std::optional<Case> plain = hunted_.resolve(bare);
    if (!plain) {
        return plain;
    }
    Value keys = bare;
    draw_values(*plain, keys, random);
    const bool pinned = hunted_.pins.pins("padding");
    // A backend may take some paddings and not others.
    for (int attempt = 0; attempt < 8; ++attempt) {
        Value placed = keys;
        if (!pinned) {
            // Fast paths for round and large sizes are mostly for dense tensors too.
            const double dense_share = sizes == Sizes::edge           ? 0.18
                                       : sizes == Sizes::equal        ? 0.35
                                       : sizes == Sizes::large_output ? 0.85
                                                                      : 0.6;
            placed.set("padding", draw_placement(*plain, dense_share, random));
        }
        if (is_quantized(plain->problem.dtype()) && !hunted_.pins.pins("quant") && random.chance(0.35)) {
            placed.set("quant", edge_quantization(plain->problem, random));
        }
        if (hunted_.target.capabilities().splits_windows && attempt < 6) {
            draw_threading(placed, random);
        }
        // Asked of the padded tensors first: `configure` may accept dense ones, only for the case to be refused then.
        std::optional<Case> candidate = hunted_.resolve(placed);
        if (!candidate || (!pinned && is_mostly_padding(candidate->problem, hunted_.target.device)) ||
            !is_accepted(runner, steering, *candidate)) {
            continue;
        }
        if (candidate->mapping.has("padding") && !hunted_.pins.pins("padding_applied") && random.chance(0.25) &&
            hunted_.opt_ins.late_padding) {
            const std::optional<Case> late = hunted_.resolve(placed.set("padding_applied", "after_configure"));
            return late ? late : candidate;
        }
        return candidate;
    }
    return hunted_.resolve(keys);
}

bool CaseSource::admits_sibling(CaseRunner& runner, const Steering& steering, const Case& sibling) {
    return !seen_.contains(sibling.id) && !is_mostly_padding(sibling.problem, hunted_.target.device) &&
           is_accepted(runner, steering, sibling) && seen_.insert(sibling.id).second;
}

std::optional<Case> CaseSource::next_sibling(CaseRunner& runner, const Steering& steering, const Case& elder,
                                             ShapeRandom& random) {
    for (size_t tried = 0; tried < std::min<size_t>(sibling_keys_.size(), 4); ++tried) {
        const std::string& key = sibling_keys_[sibling_turn_++ % sibling_keys_.size()];
        for (Case& sibling : siblings_of(hunted_, elder, key, random)) {
            if (admits_sibling(runner, steering, sibling)) {
                return std::move(sibling);
            }
        }
    }
    return std::nullopt;
}

std::optional<Case> CaseSource::placed_otherwise(CaseRunner& runner, const Steering& steering, const Case& elder,
                                                 ShapeRandom& random) {
    Value keys = elder.mapping;
    keys.erase("padding");
    const std::optional<Case> dense = hunted_.resolve(keys);
    for (int attempt = 0; attempt < 4 && dense && !hunted_.pins.pins("padding"); ++attempt) {
        std::optional<Case> sibling = hunted_.resolve(keys.set("padding", draw_placement(*dense, 0.1, random)));
        if (sibling && admits_sibling(runner, steering, *sibling)) {
            return sibling;
        }
    }
    return std::nullopt;
}

std::optional<CaseGroup> CaseSource::fill_order(CaseRunner& runner, Steering& steering, const Order& order,
                                                ShapeRandom& random) {
    const int64_t turn = turns_[static_cast<size_t>(order.sizes)]++;
    std::optional<Value> drawn;
    const auto generate = [&](DType dtype) {
        drawn = sizes_.draw(order.sizes, turn, dtype, order.max_steps, random);
        return drawn ? *drawn : generate_keys(hunted_.op, random, dtype, std::min<int64_t>(order.max_steps, 20'000));
    };
    const std::optional<Value> keys = steering.draw(runner, random, generate, order.max_steps);
    if (!keys) {
        return std::nullopt;
    }
    reached_[&steering - steerings_.data()] = true;
    CaseGroup group;
    group.sizes =
        drawn && keeps_sizes(hunted_.op, *keys, operator_keys(hunted_.op, *drawn)) ? order.sizes : Sizes::edge;
    std::optional<Case> next = place(runner, steering, *keys, order.sizes, random);
    if (!next || !seen_.insert(next->id).second) {
        return std::nullopt;
    }
    // Siblings of a small case cost little, and cross its sizes with more options and placements.
    const double steps = steps_of(*next);
    const int siblings = steps > 400'000 ? 0 : steps > 80'000 ? 1 : hunted_.target.capabilities().compiles ? 2 : 4;
    group.cases.push_back(std::move(*next));
    for (int sibling = 0; sibling < siblings; ++sibling) {
        const Case& elder = group.cases.back();
        next = 2 * sibling < siblings ? next_sibling(runner, steering, elder, random)
                                      : placed_otherwise(runner, steering, elder, random);
        if (next) {
            group.cases.push_back(std::move(*next));
        }
    }
    return group;
}

std::optional<CaseGroup> CaseSource::next(CaseRunner& runner) {
    for (int repeat = 0; repeat < most_repeats; ++repeat) {
        const uint64_t draw = draws_++;
        ShapeRandom random(hash_combine(seed_, draw));
        const Order order = next_order(random);
        if (std::optional<CaseGroup> group = fill_order(runner, steerings_[draw % steerings_.size()], order, random)) {
            group->new_process =
                draw % draws_per_process == 0 && (draw == 0 || !hunted_.target.capabilities().restart_is_costly);
            return group;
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
        const std::string name = steering.impl().empty() ? hunted_.target.name : steering.impl();
        sentences.push_back(steering.refused() == 0
                                ? fmt::format("no valid {} has the types and keys asked for: {}", hunted_.op.name,
                                              steering.rarest_broken_rule())
                                : fmt::format("{} accepted none of {} candidates: {}", name, steering.refused(),
                                              join(steering.last_refusals(), "; or ")));
    }
    return sentences;
}

}  // namespace aclbench
