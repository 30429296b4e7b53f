#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensor/dtype.h"

namespace aclbench {

constexpr int max_rank = 6;

/// One number an axis, in logical order: outermost first, whatever the layout.
using Dims = std::vector<int64_t>;

/// The product of the extents. Refuses an overflow.
int64_t element_count(const Dims& shape);
/// Row-major strides.
Dims dense_strides(const Dims& shape);
/// The coordinates of the element that comes `position`-th in logical order.
Dims coordinates_of(int64_t position, const Dims& shape);
/// "1x3x8x8".
std::string format_shape(const Dims& shape);

/// In elements. `left` and `right` pad the innermost axis in memory, `top` and `bottom` the next.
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

/// What a tensor holds and where each element lies in its buffer. It owns no memory.
struct TensorDesc {
    std::string name;
    Role role = Role::input;
    DType dtype = DType::f32;
    Dims shape;
    /// The logical axes from outermost to innermost in memory: {0, 2, 3, 1} for nhwc.
    Dims memory_order;
    /// In elements, never negative. Under an explicit view the innermost axis need not have stride 1.
    Dims strides;
    /// The first element's index in the buffer.
    int64_t offset = 0;
    /// The buffer's size in elements.
    int64_t span = 0;
    /// What the strides were made from; all zero under an explicit view.
    Padding padding;
    /// The user gave the strides, so the tensor cannot be padded further.
    bool is_view = false;
    Quantization quant;

    /// A dense tensor, row-major unless `memory_order` says otherwise.
    static TensorDesc dense(std::string name, Role role, DType dtype, Dims shape, Dims memory_order = {});

    void set_padding(const Padding& sides);
    /// Raises each side to at least `wanted`. Leaves an explicit view alone.
    void grow_padding(const Padding& wanted);
    void set_view(Dims view_strides, int64_t view_offset);

    int rank() const { return static_cast<int>(shape.size()); }
    int64_t count() const { return element_count(shape); }
    int64_t item_bytes() const { return item_size(dtype); }
    int64_t buffer_bytes() const;
    /// The index in the buffer of the element at `coordinates`.
    int64_t index_of(const Dims& coordinates) const;
    /// The elements follow each other in memory order from index 0, with no gap between them.
    bool is_dense() const;
    /// Two different coordinates share an element.
    bool overlaps_itself() const;

    bool operator==(const TensorDesc&) const = default;
};

}  // namespace aclbench
