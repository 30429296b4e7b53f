#include "check/staged_tensor.h"

#include <algorithm>
#include <cstring>

#include "check/strided.h"

namespace aclbench {
namespace {

Damage::Band audit_band(const PoisonPattern& poison, const std::byte* band, int64_t bytes, int64_t item, bool after) {
    Damage::Band damage;
    if (!poison.covers(band, bytes)) {
        for (int64_t distance = bytes / item; distance >= 1; --distance) {
            if (!poison.covers(band + (after ? (distance - 1) * item : bytes - distance * item), item)) {
                damage = {damage.count + 1, distance};
            }
        }
    }
    return damage;
}

}  // namespace

bool StagedTensor::is_sparse(const TensorDesc& tensor, const DeviceInfo& device) {
    return device.has_guard_pages && tensor.buffer_bytes() > (int64_t{1} << 27) &&
           tensor.span / std::max<int64_t>(tensor.count(), 1) > 8192;
}

StagedTensor::StagedTensor(Device& device, const TensorDesc& tensor, int salt, BufferRequest request, TailLanes tail)
    : tensor_(tensor),
      salt_(salt),
      sparse_(is_sparse(tensor, device.info())),
      tail_(tensor.inner_blocks.empty() ? TailLanes::poison : tail) {
    request.bytes = tensor.buffer_bytes();
    request.alignment = std::max(request.alignment, item_alignment(tensor.dtype));
    request.sparse = sparse_;
    buffer_ = device.allocate(request);
}

int64_t StagedTensor::band_before() const {
    return buffer_->band_before() / tensor_.item_bytes() * tensor_.item_bytes();
}

int64_t StagedTensor::band_after() const {
    return buffer_->band_after() / tensor_.item_bytes() * tensor_.item_bytes();
}

template <class Visitor>
void StagedTensor::for_each_watched_gap(Visitor visit) const {
    constexpr int64_t watched = 256;
    if (tensor_.span == tensor_.items() && !tensor_.is_view) {
        return;
    }
    for_each_gap(tail_ == TailLanes::poison ? tensor_ : with_whole_blocks(tensor_), [&](int64_t begin, int64_t end) {
        if (sparse_ && end - begin > 2 * watched) {
            visit(begin, begin + watched);
            begin = end - watched;
        }
        visit(begin, end);
    });
}

void StagedTensor::load(const std::byte* elements, const Poisons& poisons) {
    poisons_ = poisons;
    discarded_ = false;
    const int64_t item = tensor_.item_bytes();
    std::byte* memory = buffer_->map(Buffer::Access::overwrite);
    if (elements != nullptr) {
        scatter(tensor_, elements, memory);
    } else if (sparse_) {
        const PoisonPattern prefill = pattern(poisons.elements);
        for_each_element(tensor_,
                         [&](int64_t /*position*/, int64_t index) { prefill.fill(memory + index * item, item); });
    } else {
        pattern(poisons.elements).fill(memory, tensor_.buffer_bytes());
    }
    const PoisonPattern padding = pattern(poisons.padding);
    for_each_watched_gap(
        [&](int64_t begin, int64_t end) { padding.fill(memory + begin * item, (end - begin) * item); });
    if (tail_ != TailLanes::poison) {
        const PoisonPattern tail = tail_ == TailLanes::zeros ? pattern(Poison::zero) : padding;
        for_each_tail(tensor_,
                      [&](int64_t begin, int64_t end) { tail.fill(memory + begin * item, (end - begin) * item); });
    }
    const PoisonPattern bands = pattern(poisons.bands);
    bands.fill(memory - band_before(), band_before());
    bands.fill(memory + tensor_.buffer_bytes(), band_after());
    buffer_->unmap();
}

void StagedTensor::audit_tail_lanes(const std::byte* memory, Damage& damage) const {
    for_each_tail(tensor_, [&](int64_t begin, int64_t end) {
        for (int64_t index = begin; index < end; ++index) {
            double value = 0;
            decode(tensor_.dtype, memory + index * tensor_.item_bytes(), 1, &value);
            if (value != 0) {
                damage.nonzero_tail.push_back(index);
            }
        }
    });
}

Damage StagedTensor::audit(const std::byte* unchanged, std::byte* gathered) {
    const int64_t item = tensor_.item_bytes();
    const std::byte* memory = buffer_->map(Buffer::Access::read);
    Damage damage;
    const PoisonPattern bands = pattern(poisons_.bands);
    damage.before = audit_band(bands, memory - band_before(), band_before(), item, false);
    damage.after = audit_band(bands, memory + tensor_.buffer_bytes(), band_after(), item, true);

    const PoisonPattern padding = pattern(poisons_.padding);
    for_each_watched_gap([&](int64_t begin, int64_t end) {
        if (padding.covers(memory + begin * item, (end - begin) * item)) {
            return;
        }
        for (int64_t index = begin; index < end; ++index) {
            if (!padding.covers(memory + index * item, item)) {
                damage.padding.push_back(index);
            }
        }
    });
    if (tail_ != TailLanes::poison) {
        audit_tail_lanes(memory, damage);
    }
    if (unchanged != nullptr && !holds_elements(tensor_, memory, unchanged)) {
        for_each_element(tensor_, [&](int64_t position, int64_t index) {
            if (std::memcmp(memory + index * item, unchanged + position * item, item) != 0) {
                damage.modified.push_back(position);
            }
        });
        std::sort(damage.modified.begin(), damage.modified.end());
    }
    if (gathered != nullptr) {
        gather(tensor_, memory, gathered);
    }
    buffer_->unmap();
    return damage;
}

void StagedTensor::abandon(bool frees_memory) {
    if (frees_memory && buffer_->discard()) {
        discarded_ = true;
    } else {
        load(nullptr, {});
    }
}

bool StagedTensor::is_untouched() {
    if (discarded_ || tail_ == TailLanes::zeros) {
        return true;  // It holds no single poison to compare with.
    }
    const std::byte* memory = buffer_->map(Buffer::Access::read);
    const bool untouched = sparse_ || pattern(poisons_.elements).covers(memory, tensor_.buffer_bytes());
    buffer_->unmap();
    return untouched;
}

}  // namespace aclbench
