#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensor/dtype.h"
#include "tensor/format.h"

namespace aclbench {

/// The product of the extents. Refuses an overflow.
int64_t element_count(const Dims& shape);
/// Row-major strides.
Dims dense_strides(const Dims& shape);
/// The coordinates of the element that comes `position`-th in logical order.
Dims coordinates_of(int64_t position, const Dims& shape);
/// "1x3x8x8".
std::string format_shape(const Dims& shape);

/// In items, or under a format in whole blocks. `left` and `right` pad the innermost axis in memory, `top` and `bottom`
/// the next.
struct Padding {
    int64_t left = 0;
    int64_t right = 0;
    int64_t top = 0;
    int64_t bottom = 0;
    int64_t offset = 0;

    bool operator==(const Padding&) const = default;
};

struct PaddingSide {
    const char* name;
    int64_t Padding::*amount;
};

/// As sweeps and manifests name them, in the order in which a case's line has them.
inline constexpr PaddingSide padding_sides[] = {{"left", &Padding::left},
                                                {"right", &Padding::right},
                                                {"top", &Padding::top},
                                                {"bottom", &Padding::bottom},
                                                {"offset", &Padding::offset}};
std::vector<std::string> padding_side_names();

/// real = scale * (stored - zero_point).
struct Quantization {
    /// Empty: not quantized. One: per tensor. More: one for each index of axis 0.
    std::vector<float> scales;
    int32_t zero_point = 0;

    float scale(int64_t channel = 0) const { return scales.empty() ? 1 : scales[scales.size() > 1 ? channel : 0]; }
    bool operator==(const Quantization&) const = default;
};

/// A constant input keeps its values from one `prepare` to the next, so a kernel may pack it.
enum class Role { input, constant, output };

/// What a tensor holds and where each item lies in its buffer. It owns no memory.
///
/// An f32 tensor of shape [1, 6, 2, 3] in the format aBcd4b has the outer shape [1, 2, 2, 3], the strides
/// [48, 24, 12, 4] and a span of 48. Its element (0, 5, 1, 2) has the index 1 * 24 + 1 * 12 + 2 * 4 + 5 % 4. The last
/// two lanes of each block for channels 4 to 7 are tail lanes, which hold no element.
///
/// A q4_0 tensor of shape [3, 64] has the item shape [3, 2], the strides [2, 1] and a span of 6.
struct TensorDesc {
    std::string name;
    Role role = Role::input;
    DType dtype = DType::f32;
    /// In elements. An extent may be 0.
    Dims shape;
    /// The logical axes from outermost to innermost in memory: {0, 2, 3, 1} for nhwc.
    Dims memory_order;
    /// In items, never negative. A split axis has the stride between its blocks. Under an explicit view the innermost
    /// axis need not have stride 1.
    Dims strides;
    /// The first item's index in the buffer.
    int64_t offset = 0;
    /// The buffer's size in items.
    int64_t span = 0;
    /// What the strides were made from; all zero under an explicit view.
    Padding padding;
    /// The user gave the strides, so the tensor cannot be padded further.
    bool is_view = false;
    Quantization quant;
    /// A format, and not the key `layout`, gave the memory order and the inner blocks.
    bool has_format = false;
    std::vector<InnerBlock> inner_blocks;
    /// It has no axes. Its shape is {1} all the same, so that no kernel needs a case for rank 0.
    bool is_scalar = false;

    /// A dense tensor, row-major unless `memory_order` says otherwise. An empty shape gives a scalar.
    static TensorDesc dense(std::string name, Role role, DType dtype, Dims shape, Dims memory_order = {});

    void set_padding(const Padding& sides);
    /// Raises each side to at least `wanted`. Leaves an explicit view alone.
    void grow_padding(const Padding& wanted);
    void set_view(Dims view_strides, int64_t view_offset);
    /// Keeps the padding. Refuses a format of another rank, and an explicit view.
    void set_format(const Format& format);

    int rank() const { return static_cast<int>(shape.size()); }
    int64_t count() const { return element_count(shape); }
    int64_t item_bytes() const { return item_size(dtype); }
    /// The shape, in which a block type's innermost axis in memory counts blocks. Coordinates and positions of items
    /// refer to this.
    Dims item_shape() const;
    int64_t items() const { return count() / item_length(dtype); }
    /// Of the items alone.
    int64_t dense_bytes() const;
    int64_t buffer_bytes() const;
    /// How many neighbouring indices of the axis one step of its stride passes.
    int64_t block_length(int64_t axis) const;
    /// How many steps of its stride each axis takes.
    Dims outer_shape() const;
    /// The product of the inner blocks' sizes.
    int64_t items_in_block() const;
    /// Empty if it has none.
    std::string format_tag() const;
    /// "1x3x8x8", or "scalar".
    std::string shape_text() const { return is_scalar ? "scalar" : format_shape(shape); }
    /// The index in the buffer of the item at `coordinates`.
    int64_t index_of(const Dims& coordinates) const;
    /// The items, or the whole blocks of a format, follow each other in memory order from index 0 without a gap.
    bool is_dense() const;
    /// Two different coordinates share an item.
    bool overlaps_itself() const;

    bool operator==(const TensorDesc&) const = default;
};

}  // namespace aclbench
