#include <algorithm>
#include <map>
#include <numeric>

#include "graph/plan.h"

namespace aclbench {
namespace {

/// The steps from a slot's writer to its last reader.
struct Lifetime {
    size_t first = 0;
    size_t last = 0;
};

std::vector<Lifetime> lifetimes_of(const Plan& plan) {
    std::vector<Lifetime> lives(plan.slots.size());
    for (size_t step = 0; step < plan.steps.size(); ++step) {
        std::ranges::for_each(plan.steps[step].inputs, [&](size_t slot) { lives[slot].last = step; });
        std::ranges::for_each(plan.steps[step].outputs, [&](size_t slot) { lives[slot] = {step, step}; });
    }
    std::ranges::for_each(plan.outputs, [&](size_t slot) { lives[slot].last = plan.steps.size(); });
    return lives;
}

int64_t most_live_bytes(const Plan& plan, const std::vector<Lifetime>& lives) {
    std::map<size_t, std::vector<int64_t>> changes;
    for (size_t index = 0; index < plan.slots.size(); ++index) {
        if (const Slot& slot = plan.slots[index]; !slot.is_given) {
            std::vector<int64_t>& change = changes.try_emplace(slot.device, plan.steps.size() + 2).first->second;
            change[lives[index].first] += slot.desc.buffer_bytes();
            change[lives[index].last + 1] -= slot.desc.buffer_bytes();
        }
    }
    int64_t total = 0;
    for (auto& [device, change] : changes) {
        std::partial_sum(change.begin(), change.end(), change.begin());
        total += std::ranges::max(change);
    }
    return total;
}

/// Takes the slots in this order, and gives each the free buffer that fits it best.
void assign_buffers(Plan& plan, const std::vector<Lifetime>& lives, const std::vector<size_t>& order) {
    // For each shared buffer, the last and the first step of each of its slots.
    std::map<size_t, std::map<size_t, size_t>> schedules;
    for (const size_t index : order) {
        Slot& slot = plan.slots[index];
        const Lifetime life = lives[index];
        const int64_t bytes = slot.desc.buffer_bytes();
        const bool may_share = !slot.is_given && !slot.has_zero_tail;
        // First how much the buffer must grow, and then how much of it is left over.
        const auto misfit = [&](size_t buffer) {
            const int64_t held = plan.buffers[buffer].request.bytes;
            return std::pair(std::max<int64_t>(0, bytes - held), held - bytes);
        };
        slot.buffer = plan.buffers.size();
        for (const auto& [buffer, schedule] : schedules) {
            const auto next = schedule.lower_bound(life.first);
            if (may_share && plan.buffers[buffer].device == slot.device &&
                (next == schedule.end() || next->second > life.last) &&
                (slot.buffer == plan.buffers.size() || misfit(buffer) < misfit(slot.buffer))) {
                slot.buffer = buffer;
            }
        }
        if (slot.buffer == plan.buffers.size()) {
            constexpr int64_t cache_line = 64;
            plan.buffers.push_back({slot.device, {0, cache_line}, may_share});
        }
        BufferRequest& request = plan.buffers[slot.buffer].request;
        request.bytes = std::max(request.bytes, bytes);
        request.alignment = std::max(request.alignment, slot.alignment);
        request.readable_after = std::max(request.readable_after, slot.overread_bytes);
        if (may_share) {
            schedules[slot.buffer][life.last] = life.first;
        }
    }
}

int64_t total_bytes(const Plan& plan) {
    return std::accumulate(plan.buffers.begin(), plan.buffers.end(), int64_t{0},
                           [](int64_t sum, const PlannedBuffer& buffer) { return sum + buffer.request.bytes; });
}

}  // namespace

void plan_memory(Plan& plan) {
    const std::vector<Lifetime> lives = lifetimes_of(plan);
    plan.live_bytes = most_live_bytes(plan, lives);
    // Taking slots as they are written suits a chain. Taking the largest first suits long-lived skip connections.
    std::vector<size_t> order(plan.slots.size());
    std::iota(order.begin(), order.end(), 0);
    Plan by_size = plan;
    assign_buffers(plan, lives, order);
    std::ranges::stable_sort(order, std::greater(), [&](size_t slot) { return plan.slots[slot].desc.buffer_bytes(); });
    assign_buffers(by_size, lives, order);
    if (total_bytes(by_size) < total_bytes(plan)) {
        plan = std::move(by_size);
    }
}

}  // namespace aclbench
