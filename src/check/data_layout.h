#pragma once

#include <string>
#include <vector>

#include "op/case.h"
#include "op/kernel.h"

namespace aclbench {

/// Those of a kernel's liberties that change its test data and its error bounds.
struct Precision {
    /// A narrow accumulator gets data sets of its own. All others count as f32.
    DType accumulator = DType::f32;
    DType input_rounding = DType::f32;
    DeviceArithmetic device = {};
    /// The bounds also serve a kernel whose accumulator is f16, although `accumulator` is not.
    bool serves_f16_sums = false;

    static Precision of(const Liberties& liberties) {
        return {is_narrow(liberties.accumulator) ? liberties.accumulator : DType::f32, liberties.input_rounding,
                liberties.device};
    }
    bool operator==(const Precision&) const = default;
};

/// One set of inputs with its answers. Offsets are in bytes, into a block that the supervisor shares with its workers.
/// Everything there is dense and in logical order.
struct DataSet {
    struct Input {
        Distribution distribution;
        /// If not empty, this .npy file takes the distribution's place.
        std::string file;
        bool gets_zeros_and_ties = false;
        uint64_t seed = 0;
        int64_t offset = 0;
    };
    struct Output {
        /// Stored items if they are compared as bits or exactly, and otherwise doubles in stored units.
        int64_t values = 0;
        /// A float for each value: see ReferenceJob::Output.
        int64_t error_bounds = 0;
        /// The bounds of a set without zeros, which are a floor under `error_factor`.
        int64_t typical_error_bounds = 0;
    };

    std::string name;
    DataTraits traits;
    /// The value of the case key `values` that brought it in.
    Values values = Values::usual;
    /// The terms of its sums have one sign.
    bool one_signed = false;
    std::vector<Input> inputs;
    std::vector<Output> outputs;
};

struct DataLayout {
    std::vector<DataSet> sets;
    /// Of the shared block.
    int64_t bytes = 0;
    /// The case is too large for its data to be kept, so the block is empty. The worker draws one set at a time, and
    /// computes answers a slice at a time while it compares.
    bool is_streamed = false;
    Precision precision;
    /// For Verdict::omitted_checks.
    std::vector<std::string> omitted;
    /// Layouts with equal keys and precisions have equal data.
    uint64_t key = 0;
};

DataLayout plan_data(const Case& checked, uint64_t seed, const Precision& precision = {});

/// Makes one input's items, dense and in logical order.
void make_input(const TensorDesc& tensor, const DataSet::Input& input, std::byte* items);

/// Fills the block. Returns how the reference differs from the case's `expect` files, or nothing if it agrees or there
/// are none.
std::string make_data(const Case& checked, const DataLayout& layout, std::byte* block);

}  // namespace aclbench
