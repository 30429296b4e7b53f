#pragma once

#include "base/random.h"
#include "check/kernel_fixture.h"
#include "measure/meter.h"

namespace aclbench {

using Bytes = std::vector<std::byte>;

/// A few elements of a staged tensor, which can be read without the rest. Of a block type, the blocks' scales
/// stand for the elements.
class ElementSample {
public:
    /// `positions` are in logical order. Of those that share a place in the buffer, one is kept.
    ElementSample(StagedTensor& tensor, const std::vector<int64_t>& positions);
    /// Up to `most` elements, each from a random place in its own equal part of the tensor.
    static ElementSample spread(StagedTensor& tensor, int64_t most, Random& random);

    /// What the buffer holds now.
    Bytes read() const;
    /// The same elements of a copy that is dense and in logical order.
    Bytes pick(const std::byte* logical) const;

    DType dtype() const { return is_block_type(tensor_->desc().dtype) ? DType::f16 : tensor_->desc().dtype; }
    /// Where the element of the item at `index` starts, in bytes.
    int64_t offset_of(int64_t index) const;
    StagedTensor& tensor() const { return *tensor_; }
    int64_t size() const { return std::ssize(positions_); }
    const std::vector<int64_t>& positions() const { return positions_; }
    /// In bytes from the start of the buffer.
    const std::vector<int64_t>& offsets() const { return offsets_; }

private:
    StagedTensor* tensor_;
    std::vector<int64_t> positions_;
    std::vector<int64_t> offsets_;
};

/// Several versions of a sample's elements, kept on the device. Writing one takes nanoseconds on the host and one
/// launch on a queue, so a kernel sees no pause between the calls before and after.
class Patch {
public:
    Patch(Device& device, Meter& meter, const ElementSample& elements, int64_t versions);

    /// `values` holds the elements of each version, one version after another.
    void load(const Bytes& values);
    void write(int64_t version) const { writes_[version](); }

private:
    std::vector<int64_t> offsets_;
    std::unique_ptr<Buffer> table_;
    std::vector<Work> writes_;
};

/// Changes a few elements of each input that is not constant.
class InputChanges {
public:
    /// The versions of those elements.
    enum Version : int64_t {
        staged,
        /// Far from the staged values, so that the answer changes.
        altered,
        /// The values that trials start from.
        control,
        /// The first of those that `draw_trial` sets.
        trial,
    };

    /// Changes up to `most` elements of each input, and has `trial_versions` from Version::trial on.
    InputChanges(Device& device, Meter& meter, KernelFixture& fixture, int64_t most, int64_t trial_versions,
                 Random& random);

    /// Sets the trial versions to the control's values, or to new ones. New values differ from the control's in their
    /// last bits only, so that a kernel's branches and special cases go the same way.
    void draw_trial(bool is_new, Random& random);
    void write(int64_t version) const;

    /// All of one input in Version::altered, dense and in logical order.
    Bytes altered_elements(const KernelFixture& fixture, size_t index) const;
    /// What the few branches that new values do change may cost a call.
    double misprediction_ns() const { return misprediction_ns_; }
    /// "32 input elements".
    std::string describe() const;

private:
    struct Input {
        size_t index;
        ElementSample elements;
        Patch patch;
        /// The versions before Version::trial.
        Bytes fixed_values;
    };

    std::vector<Input> inputs_;
    int64_t trial_versions_;
    double misprediction_ns_ = 0;
};

}  // namespace aclbench
