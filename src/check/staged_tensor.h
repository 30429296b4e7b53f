#pragma once

#include <memory>
#include <vector>

#include "check/poison.h"
#include "op/device.h"
#include "tensor/descriptor.h"

namespace aclbench {

/// What a run did to one buffer besides its logical output.
struct Damage {
    /// Indices of overwritten padding, rising.
    std::vector<int64_t> padding;
    /// Overwritten elements in each guard band, and how far from the buffer the nearest lies, counted from 1.
    struct Band {
        int64_t count = 0;
        int64_t nearest = 0;
    };
    Band before;
    Band after;
    /// Indices of tail lanes that had to be zero and are not, rising.
    std::vector<int64_t> nonzero_tail;
    /// Positions of an input's changed elements.
    std::vector<int64_t> modified;

    bool is_none() const {
        return padding.empty() && nonzero_tail.empty() && modified.empty() && before.count + after.count == 0;
    }
};

/// A tensor's buffer on a device, every byte of which is either an element or poison.
class StagedTensor {
public:
    struct Poisons {
        Poison padding = Poison::nan;
        Poison bands = Poison::nan;
        /// For the elements, when there are none to load.
        Poison elements = Poison::nan;
    };

    /// What a format's tail lanes hold before a run, and must hold after it.
    enum class TailLanes { poison, zeros, poison_then_zeros };

    /// `request` gives all but the size. `tensor` must outlive this.
    StagedTensor(Device& device, const TensorDesc& tensor, int salt, BufferRequest request,
                 TailLanes tail = TailLanes::poison);

    /// `elements` are dense and in logical order, or null for poison.
    void load(const std::byte* elements, const Poisons& poisons);
    /// Finds what changed since `load`. Elements are held to `unchanged`, and copied to `gathered`, where not null.
    Damage audit(const std::byte* unchanged, std::byte* gathered);
    /// Replaces the buffer's contents with poison. With `frees_memory` it gives up its pages instead, if the device
    /// can.
    void abandon(bool frees_memory);
    /// Whether everything, elements included, is still the poison that `load` put there.
    bool is_untouched();

    const TensorDesc& desc() const { return tensor_; }
    Buffer& buffer() const { return *buffer_; }
    PoisonPattern pattern(Poison poison) const { return {poison, tensor_.dtype, salt_}; }
    /// A huge buffer of few elements: only the padding near them is poisoned and audited.
    static bool is_sparse(const TensorDesc& tensor, const DeviceInfo& device);

private:
    template <class Visitor>
    void for_each_watched_gap(Visitor visit) const;
    void audit_tail_lanes(const std::byte* memory, Damage& damage) const;
    int64_t band_before() const;
    int64_t band_after() const;

    const TensorDesc& tensor_;
    int salt_;
    bool sparse_;
    TailLanes tail_;
    bool discarded_ = false;
    std::unique_ptr<Buffer> buffer_;
    Poisons poisons_;
};

}  // namespace aclbench
