#pragma once

#include <array>
#include <memory>
#include <vector>

#include "check/activity.h"
#include "check/staged_tensor.h"
#include "op/kernel.h"

namespace aclbench {

/// The buffers of a problem's tensors, and a workspace. Each tensor has a buffer at either edge of its guard pages, so
/// changing the edge moves it. An input and the output that overwrites it share their buffers.
class TensorSet {
public:
    /// Nothing is allocated yet. With `spares_memory`, a buffer that is not in use holds no pages. The device and the
    /// problem must outlive it. Throws OutOfMemory if the buffers cannot fit.
    TensorSet(Device& device, const Problem& problem, const Requirements& requirements, bool spares_memory);
    TensorSet(const TensorSet&) = delete;
    TensorSet& operator=(const TensorSet&) = delete;
    ~TensorSet();

    void move_to(BufferRequest::Edge edge);
    /// Replaces the workspace with one that is full of poison.
    void renew_workspace(Poison poison);

    /// By its index in Problem::tensors.
    StagedTensor& operator[](size_t index) { return *current()[owner_of(index)]; }
    /// False for an input that lies in an output's buffer.
    bool has_own_buffer(size_t index) const { return owner_of(index) == index; }
    /// Null if there is none.
    StagedTensor* workspace() { return workspace_.get(); }
    const TensorPack& pack() const { return pack_; }

    /// Whether the last `move_to` moved the tensor, and its former buffer has been written since.
    bool wrote_former_buffer(size_t index);
    /// Tells the supervisor where the buffers are, so that it can place the address of a crash.
    void publish_regions(Activity& activity);

private:
    using Place = std::vector<std::unique_ptr<StagedTensor>>;

    void require_memory() const;
    std::unique_ptr<StagedTensor> allocate(size_t index) const;
    size_t owner_of(size_t index) const;
    Place& current() { return places_[static_cast<size_t>(edge_)]; }
    Place& former() { return places_[1 - static_cast<size_t>(edge_)]; }

    Device& device_;
    const Problem& problem_;
    Requirements requirements_;
    bool spares_memory_;
    BufferRequest::Edge edge_ = BufferRequest::Edge::front;
    bool just_moved_ = false;
    std::array<Place, 2> places_;
    TensorDesc workspace_desc_;
    std::unique_ptr<StagedTensor> workspace_;
    TensorPack pack_;
};

}  // namespace aclbench
