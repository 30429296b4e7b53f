#include "ops/kernels/cpu/map.h"

#include "base/arithmetic.h"
#include "ops/kernels/cpu/map_routines.h"

namespace aclbench::rowwise {
namespace {

constexpr int64_t tile_elements = 1024;

template <class To, class From>
To converted(const MapConstants& /*constants*/, From value) {
    return static_cast<To>(value);
}

/// Serves every type, through doubles. The constants' `function` is the type that is not `Working`.
template <class Working, bool loads>
void convert_through_doubles(const MapJob& job) {
    const auto dtype = static_cast<DType>(job.constants->function);
    const int64_t bytes = item_size(dtype);
    std::array<std::byte, tile_elements * sizeof(double)> items;
    std::array<double, tile_elements> values;
    for (int64_t row = 0; row < job.rows; ++row) {
        const Source from = job.inputs[0].moved(row * job.row_steps[1]);
        const Target to = job.dst.moved(row * job.row_steps[0]);
        for (int64_t first = 0; first < job.columns; first += tile_elements) {
            const int64_t count = std::min(tile_elements, job.columns - first);
            if constexpr (loads) {
                copy_spaced(from.at(first), from.step, items.data(), bytes, count, bytes);
                decode(dtype, items.data(), count, values.data());
            }
            for (int64_t index = 0; index < count; ++index) {
                if constexpr (loads) {
                    *reinterpret_cast<Working*>(to.at(first + index)) = static_cast<Working>(values[index]);
                } else {
                    values[index] = *reinterpret_cast<const Working*>(from.at(first + index));
                }
            }
            if constexpr (!loads) {
                encode(dtype, values.data(), count, items.data());
                copy_spaced(items.data(), bytes, to.at(first), to.step, count, bytes);
            }
        }
    }
}

template <class Signed>
MapRoutine integer_routine(DType from, DType to) {
    using Unsigned = std::make_unsigned_t<Signed>;
    return from == DType::s64 && to != DType::s64 ? scalar_map<converted<Unsigned, int64_t>>
           : lowest_value(from) < 0               ? scalar_map<converted<int64_t, Signed>>
                                                  : scalar_map<converted<int64_t, Unsigned>>;
}

/// The walks follow each other in one range of positions.
class MapKernel final : public Kernel {
public:
    MapKernel(const Problem& problem, const MapFunction& function, const std::vector<ElementWalk>& walks)
        : count_(problem.output().count()), streams_(streams_output(problem)) {
        for (const ElementWalk& walk : walks) {
            maps_.emplace_back(walk, problem.tensors, function, streams_);
        }
    }

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{ceil_div(count_, cell), 1, 1}, elements_per_thread / cell};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        std::array<void*, most_map_inputs + 1> buffers{pack.output().buffer};
        for (size_t input = 0; input + 1 < pack.tensors.size(); ++input) {
            buffers[input + 1] = pack[input].buffer;
        }
        int64_t passed = 0;
        for (const Map& map : maps_) {
            const int64_t count = map.count();
            map.run(buffers, std::max<int64_t>(window.begin[0] * cell - passed, 0),
                    std::min(window.end[0] * cell - passed, count));
            passed += count;
        }
        if (streams_) {
            end_streaming();
        }
    }

private:
    /// Whole cache lines of any type.
    static constexpr int64_t cell = 64;

    std::vector<Map> maps_;
    int64_t count_;
    bool streams_;
};

}  // namespace

MapStep conversion_step(DType from, DType to, const ByteCoding& coding) {
    if (const MapRoutine routine = vector_conversion(from, to)) {
        return {routine, {.a = coding, .dst = coding}};
    }
    if (from == to || (!is_float(from) && !is_float(to))) {
        const int64_t bytes = std::min(item_size(from), item_size(to));
        return {bytes == 1   ? integer_routine<int8_t>(from, to)
                : bytes == 2 ? integer_routine<int16_t>(from, to)
                : bytes == 4 ? integer_routine<int32_t>(from, to)
                             : scalar_map<converted<int64_t, int64_t>>};
    }
    const bool in_f64 = from == DType::f64 || to == DType::f64;
    const bool loads = to == (in_f64 ? DType::f64 : DType::f32);
    return {in_f64 ? (loads ? convert_through_doubles<double, true> : convert_through_doubles<double, false>)
                   : (loads ? convert_through_doubles<float, true> : convert_through_doubles<float, false>),
            {.function = static_cast<uint32_t>(loads ? from : to)}};
}

Map::Map(ElementWalk walk, std::span<const TensorDesc> tensors, const MapFunction& function, bool streams)
    : walk_(std::move(walk)),
      inputs_(tensors.size() - 1),
      function_{function.routine, function.constants},
      argument_bytes_(item_size(function.argument)),
      result_bytes_(item_size(function.result.value_or(function.argument))),
      streams_(streams) {
    for (size_t operand = 0; operand <= inputs_; ++operand) {
        const TensorDesc& tensor = operand == 0 ? tensors.back() : tensors[operand - 1];
        const DType working = operand == 0 ? function.result.value_or(function.argument) : function.argument;
        const MapConstants& given = function.constants;
        const ByteCoding coding = !is_quantized(tensor.dtype) ? byte_coding(tensor)
                                  : operand == 0              ? given.dst
                                  : operand == 1              ? given.a
                                                              : given.b;
        item_bytes_[operand] = tensor.item_bytes();
        if (tensor.dtype != working) {
            conversions_[operand] = operand == 0 ? conversion_step(working, tensor.dtype, coding)
                                                 : conversion_step(tensor.dtype, working, coding);
        }
    }
    for (const size_t operand : {1, 0}) {
        function_ = function_.routine != nullptr ? function_ : std::exchange(conversions_[operand], {});
    }
    function_ = function_.routine != nullptr ? function_ : conversion_step(function.argument, function.argument, {});
    converts_ = std::ranges::any_of(conversions_, [](const MapStep& step) { return step.routine != nullptr; });
}

void Map::run(std::span<void* const> buffers, int64_t begin, int64_t end) const {
    MapJob job{};
    job.streams = streams_;
    job.constants = &function_.constants;
    for_each_rectangle(
        walk_.axes, begin, end, [&](const PerOperand& at, const OperandAxis& columns, const OperandAxis& rows) {
            for (size_t operand = 0; operand <= inputs_; ++operand) {
                const Target row =
                    row_of(static_cast<std::byte*>(buffers[operand]), walk_.offsets[operand] + at[operand],
                           columns.strides[operand], item_bytes_[operand]);
                if (operand == 0) {
                    job.dst = row;
                } else {
                    job.inputs[operand - 1] = {row.first, row.step, row.packed};
                }
                job.row_steps[operand] = rows.strides[operand] * item_bytes_[operand];
            }
            job.columns = columns.extent;
            job.rows = rows.extent;
            converts_ ? run_in_tiles(job) : function_.routine(job);
        });
}

void Map::run_in_tiles(const MapJob& whole) const {
    const int64_t width = std::min(whole.columns, tile_elements);
    const int64_t height = tile_elements / width;
    for (int64_t row = 0; row < whole.rows; row += height) {
        for (int64_t column = 0; column < whole.columns; column += width) {
            MapJob tile = whole;
            tile.columns = std::min(width, whole.columns - column);
            tile.rows = std::min(height, whole.rows - row);
            tile.dst.first = whole.dst.at(column) + row * whole.row_steps[0];
            for (size_t input = 0; input < inputs_; ++input) {
                tile.inputs[input].first = whole.inputs[input].at(column) + row * whole.row_steps[input + 1];
            }
            run_tile(tile);
        }
    }
}

void Map::run_tile(MapJob job) const {
    // The odd length keeps the tiles in different sets of the cache.
    alignas(64) std::byte tiles[most_map_inputs + 1][tile_elements * sizeof(double) + 576];
    for (size_t input = 0; input < inputs_; ++input) {
        if (const MapStep& load = conversions_[input + 1]; load.routine != nullptr) {
            // What is repeated is converted once.
            const Source from = job.inputs[input];
            const int64_t columns = from.step == 0 ? 1 : job.columns;
            const int64_t rows = job.row_steps[input + 1] == 0 ? 1 : job.rows;
            const int64_t row_bytes = columns * argument_bytes_;
            load.routine({{tiles[input + 1], argument_bytes_, true},
                          {from},
                          columns,
                          rows,
                          {row_bytes, job.row_steps[input + 1]},
                          false,
                          &load.constants});
            job.inputs[input] = {tiles[input + 1], from.step == 0 ? 0 : argument_bytes_, from.step != 0};
            job.row_steps[input + 1] = rows == 1 ? 0 : row_bytes;
        }
    }
    const MapStep& store = conversions_[0];
    if (store.routine == nullptr) {
        return function_.routine(job);
    }
    const int64_t row_bytes = job.columns * result_bytes_;
    const MapJob storing{job.dst,         {Source{tiles[0], result_bytes_, true}}, job.columns,
                         job.rows,        {job.row_steps[0], row_bytes},           job.streams,
                         &store.constants};
    job.dst = {tiles[0], result_bytes_, true};
    job.row_steps[0] = row_bytes;
    job.streams = false;
    function_.routine(job);
    store.routine(storing);
}

std::unique_ptr<Kernel> map_kernel(const Problem& problem, const MapFunction& function,
                                   const std::vector<ElementWalk>& walks) {
    return std::make_unique<MapKernel>(problem, function, walks.empty() ? broadcast_walks(problem) : walks);
}

}  // namespace aclbench::rowwise
