#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "op/kernel.h"
#include "ops/kernels/byte_coding.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/kernels/element_walk.h"

// Elementwise kernels. Most functions are compiled for one type only. Tensors of other types are converted on their way
// in and out, in tiles that stay in the first cache.

namespace aclbench::rowwise {

/// A rectangle of outputs, each a function of one element of each input.
struct MapJob {
    Target dst;
    std::array<Source, most_map_inputs> inputs;
    int64_t columns;
    int64_t rows;
    /// In bytes.
    PerOperand row_steps;
    bool streams;
    const MapConstants* constants;
};

using MapRoutine = void (*)(const MapJob&);

struct MapStep {
    MapRoutine routine = nullptr;
    MapConstants constants = {};
};

/// Converts to or from a type in which functions work: f32, f64, or s64 for any integer. Integers are cut to their low
/// bits, and floats are rounded and saturate. u8 and u16 also convert to u32 and back, and any type to itself.
MapStep conversion_step(DType from, DType to, const ByteCoding& coding);

/// An elementwise function and the types in which it works.
struct MapFunction {
    /// If it is null, the input is only converted.
    MapRoutine routine = nullptr;
    MapConstants constants = {};
    DType argument = DType::f32;
    /// By default the same.
    std::optional<DType> result = {};
};

/// Applies a function to any range of a walk.
class Map {
public:
    /// `tensors` are the inputs and then the output. Only their types are used.
    Map(ElementWalk walk, std::span<const TensorDesc> tensors, const MapFunction& function, bool streams);

    int64_t count() const { return position_count(walk_.axes); }
    /// `buffers` are those of the output and of each input. The caller ends the streaming.
    void run(std::span<void* const> buffers, int64_t begin, int64_t end) const;

private:
    void run_in_tiles(const MapJob& whole) const;
    void run_tile(MapJob job) const;

    ElementWalk walk_;
    size_t inputs_;
    PerOperand item_bytes_{};
    MapStep function_;
    /// For the output and each input. Its routine is null if the function works on the tensor itself.
    std::array<MapStep, most_map_inputs + 1> conversions_;
    int64_t argument_bytes_;
    int64_t result_bytes_;
    bool converts_ = false;
    bool streams_;
};

/// By default the inputs are broadcast.
std::unique_ptr<Kernel> map_kernel(const Problem& problem, const MapFunction& function,
                                   const std::vector<ElementWalk>& walks = {});

/// A MapRoutine without vectors, for `Result function(const MapConstants&, Arguments...)`.
template <auto function>
void scalar_map(const MapJob& job) {
    const auto run = [&]<class Result, class... Arguments, size_t... input>(
                         Result (*)(const MapConstants&, Arguments...), std::index_sequence<input...>) {
        const MapJob own = job;
        const MapConstants constants = *job.constants;
        for (int64_t row = 0; row < own.rows; ++row) {
            for (int64_t column = 0; column < own.columns; ++column) {
                const Result result =
                    function(constants, *reinterpret_cast<const Arguments*>(own.inputs[input].at(column) +
                                                                            row * own.row_steps[input + 1])...);
                std::memcpy(own.dst.at(column) + row * own.row_steps[0], &result, sizeof result);
            }
        }
    };
    const auto inputs_of = []<class Result, class... Arguments>(Result (*)(const MapConstants&, Arguments...)) {
        return std::index_sequence_for<Arguments...>();
    };
    run(function, inputs_of(function));
}

}  // namespace aclbench::rowwise
