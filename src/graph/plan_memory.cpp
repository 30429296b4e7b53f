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

}  // namespace

void plan_memory(Plan& plan) {
    const std::vector<Lifetime> lives = lifetimes_of(plan);
    plan.live_bytes = most_live_bytes(plan, lives);
    // The largest slots come first, so a buffer never has to grow, and small slots fill the gaps in its schedule.
    std::vector<size_t> order(plan.slots.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t slot) { return plan.slots[slot].desc.buffer_bytes(); });
    // For each shared buffer, the last and the first step of each of its slots.
    std::map<size_t, std::map<size_t, size_t>> schedules;
    for (const size_t index : order) {
        Slot& slot = plan.slots[index];
        const Lifetime life = lives[index];
        const bool may_share = !slot.is_given && !slot.has_zero_tail;
        const auto free = std::find_if(schedules.rbegin(), schedules.rend(), [&](const auto& entry) {
            const auto next = entry.second.lower_bound(life.first);
            return may_share && plan.buffers[entry.first].device == slot.device &&
                   (next == entry.second.end() || next->second > life.last);
        });
        slot.buffer = free != schedules.rend() ? free->first : plan.buffers.size();
        if (slot.buffer == plan.buffers.size()) {
            constexpr int64_t cache_line = 64;
            plan.buffers.push_back({slot.device, {slot.desc.buffer_bytes(), cache_line}, may_share});
        }
        BufferRequest& request = plan.buffers[slot.buffer].request;
        request.alignment = std::max(request.alignment, slot.alignment);
        request.readable_after = std::max(request.readable_after, slot.overread_bytes);
        if (may_share) {
            schedules[slot.buffer][life.last] = life.first;
        }
    }
}

}  // namespace aclbench
