#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "check/compare.h"
#include "check/staged_tensor.h"
#include "device/host/guarded_memory.h"

namespace aclbench {

/// The state of memory before one run.
struct Trial {
    size_t data_set = 0;
    /// Inputs that are not constant hold zeros, so a kernel that keeps something of its inputs fails the next run.
    bool decoy = false;
    /// Buffers have one place for each edge, so changing the edge moves them.
    BufferRequest::Edge edge = BufferRequest::Edge::front;
    /// Poison the workspace and call `prepare` first. Needed for a fixture's first run and after changing `data_set`.
    bool prepare = true;
    /// One for each tensor.
    std::vector<StagedTensor::Poisons> poisons;
    Poison workspace = Poison::nan;
    /// If not 0, the work is split into this many windows, which run one at a time under watch.
    int64_t audited_windows = 0;
    /// Host memory only: a write to an input ends the process.
    bool read_only_inputs = false;
    bool is_last = false;

    static Trial poisoned(const Problem& problem, Poison poison) {
        Trial trial;
        trial.poisons.assign(problem.tensors.size(), {poison, poison, poison});
        trial.workspace = poison;
        return trial;
    }
};

/// Two windows wrote one element of an output's buffer.
struct Overlap {
    size_t output = 0;
    int64_t index = 0;
    int64_t first_window = 0;
    int64_t second_window = 0;
    bool equal_values = false;
};

/// All that one run left behind.
struct Observation {
    struct Output {
        /// Dense and in logical order.
        std::unique_ptr<GuardedMemory> elements;
        Comparison comparison;
        /// Its former buffer was written after it had moved.
        bool wrote_former_buffer = false;
        /// From a window audit: for each index of the buffer, the window that wrote it.
        std::vector<int32_t> writers;
    };

    /// One for each tensor, and last the workspace's.
    std::vector<Damage> damage;
    std::vector<DeviceFinding> findings;
    std::vector<Output> outputs;
    /// From a window audit.
    int64_t windows = 0;
    std::optional<Overlap> overlap;
    /// A byte in a stretch of the workspace that windows of different threads changed.
    std::optional<int64_t> shared_workspace_byte;

    /// The first output that has a wrong value, or else 0.
    size_t first_wrong_output() const {
        return (std::ranges::find_if(outputs, [](const Output& output) { return !output.comparison.wrong.empty(); }) -
                outputs.begin()) %
               outputs.size();
    }
    bool has_right_values() const { return outputs[first_wrong_output()].comparison.wrong.empty(); }
    /// Whether the run did nothing wrong.
    bool is_clean() const {
        return findings.empty() && !overlap && !shared_workspace_byte && has_right_values() &&
               std::ranges::all_of(damage, &Damage::is_none);
    }
    /// The worst of each figure over the outputs.
    Accuracy accuracy() const {
        Accuracy worst;
        for (const Output& output : outputs) {
            merge_accuracy(worst, output.comparison.accuracy);
        }
        return worst;
    }
};

}  // namespace aclbench
