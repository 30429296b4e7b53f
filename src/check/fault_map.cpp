#include "check/fault_map.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "check/strided.h"

namespace aclbench {
namespace {

constexpr int64_t map_columns = 64;
constexpr int64_t map_rows = 48;

int64_t row_pitch(const TensorDesc& tensor) {
    if (!tensor.is_view) {
        return (tensor.padding.left + tensor.outer_shape()[tensor.memory_order.back()] + tensor.padding.right) *
               tensor.items_in_block();
    }
    Dims strides;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        if (tensor.shape[axis] > 1 && tensor.strides[axis] > 0) {
            strides.push_back(tensor.strides[axis]);
        }
    }
    std::sort(strides.begin(), strides.end());
    return strides.size() > 1 ? strides[1] : tensor.span;
}

FaultMap draw_map(const TensorDesc& tensor, const std::vector<int64_t>& wrong, const std::vector<int64_t>& written) {
    const int64_t pitch = std::max<int64_t>(row_pitch(tensor), 1);
    // The offset is drawn as the end of earlier rows, so that the elements stay in straight columns.
    const int64_t offset = tensor.is_view ? tensor.offset : tensor.padding.offset * tensor.items_in_block();
    const int64_t shift = round_up(offset, pitch) - offset;
    const int64_t rows = ceil_div(tensor.span + shift, pitch);
    FaultMap map{tensor.name, {}, ceil_div(pitch, map_columns), ceil_div(rows, map_rows)};
    map.rows.assign(ceil_div(rows, map.rows_per_line), std::string(ceil_div(pitch, map.elements_per_column), '-'));
    const auto mark = [&](int64_t index, char cell) {
        map.rows[(index + shift) / pitch / map.rows_per_line][(index + shift) % pitch / map.elements_per_column] = cell;
    };
    for_each_element(tensor, [&](int64_t /*position*/, int64_t index) { mark(index, '.'); });
    const Dims shape = tensor.item_shape();
    for (const int64_t position : wrong) {
        mark(tensor.index_of(coordinates_of(position, shape)), 'X');
    }
    for (const int64_t index : written) {
        mark(index, 'W');
    }
    return map;
}

}  // namespace

std::vector<FaultMap> draw_fault_maps(const Problem& problem, const Observation& seen) {
    std::vector<FaultMap> maps;
    for (size_t index = 0; index < problem.tensors.size(); ++index) {
        const Damage& damage = seen.damage[index];
        const size_t inputs = problem.input_count();
        const std::vector<int64_t>& wrong =
            index >= inputs ? seen.outputs[index - inputs].comparison.wrong : damage.modified;
        const std::vector<int64_t>& written = damage.padding.empty() ? damage.nonzero_tail : damage.padding;
        if (!wrong.empty() || !written.empty()) {
            maps.push_back(draw_map(problem.tensors[index], wrong, written));
        }
    }
    return maps;
}

}  // namespace aclbench
