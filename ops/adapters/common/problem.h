#pragma once

// The plugin header's descriptors as values that a kernel can keep, and the questions that several adapters ask of
// them.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <aclbench/plugin.h>

namespace adapter {

using Dims = std::vector<int64_t>;
/// ACLBENCH_F32 or one of its like.
using DType = int32_t;

/// The library cannot run the problem. Its text is the reason that the user sees.
struct Unsupported : std::runtime_error {
    using std::runtime_error::runtime_error;
};

void require(bool condition, const std::string& otherwise);

Dims dense_strides(const Dims& shape);

struct Padding {
    int64_t left = 0;
    int64_t right = 0;
    int64_t top = 0;
    int64_t bottom = 0;
};

/// `count` runs of `length` adjacent elements, whose starts are `stride` apart.
struct Rows {
    int64_t count;
    int64_t length;
    int64_t stride;
};

/// One of a format's inner blocks.
struct Block {
    int64_t axis;
    int64_t size;
};

struct Tensor {
    std::string name;
    /// Its place in the problem and the pack.
    int index = 0;
    bool is_constant = false;
    DType dtype = ACLBENCH_F32;
    int64_t item_bytes = 0;
    Dims shape;
    /// Along an axis that has blocks, the distance between them.
    Dims strides;
    int64_t offset = 0;
    /// The buffer's size in elements.
    int64_t span = 0;
    Padding padding;
    bool is_view = false;
    /// The case names a format for it, which need not have blocks.
    bool has_format = false;
    /// Outermost first.
    std::vector<Block> blocks;
    std::vector<float> scales;
    int32_t zero_point = 0;

    int rank() const { return static_cast<int>(shape.size()); }
    int64_t count() const;
    /// How many indices of an axis one block holds: 1 if the axis is not split.
    int64_t block_length(int axis) const;
    int64_t block_count(int axis) const { return (shape[axis] + block_length(axis) - 1) / block_length(axis); }
    float scale() const { return scales.empty() ? 1 : scales[0]; }
    bool is_float() const { return dtype == ACLBENCH_F32 || dtype == ACLBENCH_F16 || dtype == ACLBENCH_BF16; }
    bool is_quantized() const { return dtype == ACLBENCH_QASYMM8 || dtype == ACLBENCH_QASYMM8_SIGNED; }

    /// The same elements, with axis `order[i]` as axis i.
    Tensor transposed(const Dims& order) const;
    /// The same elements, with leading unit axes added or dropped. A dropped axis must have no blocks.
    Tensor with_rank(int new_rank) const;
    /// As rows that each hold the axes from `first_inner_axis` on, if the strides allow that.
    std::optional<Rows> as_rows(int first_inner_axis) const;
    /// The elements follow each other in logical order, from wherever the first is.
    bool is_dense() const { return as_rows(0).has_value(); }
};

struct Param {
    int64_t integer = 0;
    double real = 0;
    std::string word;
};

struct Problem {
    std::string op;
    std::map<std::string, Param> params;
    /// The inputs, then the output.
    std::vector<Tensor> tensors;
    bool in_place = false;
    int threads = 1;
    bool padding_is_final = false;
    /// A cl_command_queue, for a library that works on OpenCL buffers.
    void* queue = nullptr;

    DType dtype() const { return tensors.front().dtype; }
    const Tensor& dst() const { return tensors.back(); }
    const Tensor* find(const std::string& name) const;
    const Tensor& tensor(const std::string& name) const;
    /// An image or a convolution's weights with the axes in the order of the problem's layout.
    Tensor in_layout_order(const std::string& name) const;

    bool has(const std::string& name) const { return params.count(name) > 0; }
    int64_t integer(const std::string& name) const { return params.at(name).integer; }
    bool flag(const std::string& name) const { return integer(name) != 0; }
    double real(const std::string& name) const { return params.at(name).real; }
    const std::string& word(const std::string& name) const { return params.at(name).word; }

    /// What stands for a parameter's word in the library.
    template <typename T>
    T choose(const std::string& name, std::initializer_list<std::pair<const char*, T>> choices) const {
        for (const auto& [choice, meaning] : choices) {
            if (word(name) == choice) {
                return meaning;
            }
        }
        throw Unsupported("the library has no " + name + " '" + word(name) + "'");
    }
};

/// The sliding window of a convolution or a pooling.
struct Window {
    struct Axis {
        int64_t input, output, kernel, stride, dilation;
        /// The border on each side.
        int64_t before, after;

        /// How many inputs one window spans.
        int64_t reach() const { return (kernel - 1) * dilation + 1; }
        /// How far the last window reaches beyond the far border, as `ceil_mode` lets it.
        int64_t overhang() const {
            return std::max<int64_t>(0, (output - 1) * stride + reach() - input - before - after);
        }
    };
    Axis h;
    Axis w;

    bool has_border() const { return h.before + h.after + w.before + w.after > 0; }
    bool overhangs() const { return h.overhang() + w.overhang() > 0; }
    /// With far borders that give exactly the output's size when it is rounded down, which is how libraries spell
    /// `ceil_mode`. They may also shrink, since that mode drops a last window that starts in the border.
    Window covering_output() const;
};

Window window_of(const Problem& problem);
Dims permutation_of(const Problem& problem);
/// A reduction's output with a unit axis for each one reduced, whatever `keepdims` says.
Tensor reduced_with_kept_axes(const Problem& problem);

}  // namespace adapter
