#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "check/activity.h"
#include "check/compare.h"
#include "check/staged_tensor.h"
#include "device/host/guarded_memory.h"
#include "device/host/scheduler.h"
#include "op/backend.h"

namespace aclbench {

/// One case on one implementation, as a worker receives it.
struct Job {
    Problem problem;
    Variant variant;
    bool padded_after_configure = false;
    Schedule schedule;
    std::optional<Tolerance> tolerance;
    DataLayout data;
    /// Where a failing case's tensors are saved; empty for nowhere.
    std::string dump_folder;

    /// What `validate` and `configure` see first.
    Problem problem_at_configure() const;
};

/// What a worker keeps from one job to the next.
struct WorkerContext {
    Backend& backend;
    Device& device;
    Scheduler& scheduler;
    Activity& activity;
    /// The block that a job's DataLayout describes.
    const std::byte* block = nullptr;
};

/// The state of memory before one run.
struct Trial {
    size_t data_set = 0;
    /// Inputs that are not constant hold zeros, which a kernel must have forgotten by the next run.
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

    static Trial poisoned(const Problem& problem, Poison poison);
};

/// Two windows wrote one element of the output's buffer.
struct Overlap {
    int64_t index = 0;
    int64_t first_window = 0;
    int64_t second_window = 0;
    bool equal_values = false;
};

/// All that one run left behind.
struct Observation {
    /// One for each tensor, and last the workspace's.
    std::vector<Damage> damage;
    std::vector<DeviceFinding> findings;
    /// The output's former buffer was written after the output had moved.
    bool wrote_former_output = false;
    /// The output's elements, dense and in logical order.
    std::unique_ptr<GuardedMemory> output;
    Comparison comparison;

    /// From a window audit: the number of windows, and for each index of the output's buffer the one that wrote it.
    int64_t windows = 0;
    std::vector<int32_t> writers;
    std::optional<Overlap> overlap;
    /// A byte in a stretch of the workspace that windows of different threads changed.
    std::optional<int64_t> shared_workspace_byte;
};

struct SetUpTimes {
    /// Compilation aside.
    double configure_ns = 0;
    double compile_ns = 0;
    double prepare_ns = 0;
    double first_run_ns = 0;
};

/// A configured kernel with its buffers.
class KernelFixture {
public:
    /// Configures, settles the padding and validates again. Throws Refusal if the backend then refuses the case.
    /// Both arguments must outlive the fixture.
    KernelFixture(WorkerContext& context, const Job& job);
    KernelFixture(const KernelFixture&) = delete;
    KernelFixture& operator=(const KernelFixture&) = delete;
    ~KernelFixture();

    /// `stage`, one run, `inspect`.
    Observation run(const Trial& trial);

    void stage(const Trial& trial);
    /// Starts one run on the staged buffers, and neither marks the call nor waits for the device: this is what is
    /// timed.
    void launch() { context_.scheduler.run(*kernel_, pack_, windows_, problem_.threads, job_.schedule.strategy); }
    /// Stages the output alone again, so that `inspect` sees only what later runs write. In place, that is the input.
    void restage_output();
    Observation inspect();

    /// With the final descriptors.
    const Problem& problem() const { return problem_; }
    const Requirements& requirements() const { return requirements_; }
    const SetUpTimes& times() const { return times_; }
    int64_t planned_windows() const { return std::ssize(windows_); }
    /// What the staged data should give.
    Answer answer() const;
    StagedTensor& staged_output() { return *current().back(); }
    /// In place, the first input lies in the output's buffer.
    StagedTensor& staged_input(size_t index) { return current()[index] ? *current()[index] : staged_output(); }
    /// What `stage` loaded into a tensor, dense and in logical order. Null for poison.
    const std::byte* staged_elements(size_t index) const;

private:
    using Place = std::vector<std::unique_ptr<StagedTensor>>;

    void settle_padding(const Problem& configured);
    void require_memory() const;
    void move_to(BufferRequest::Edge edge);
    void prepare();
    void publish_regions();
    void load_tensor(size_t index);
    Place& current() { return places_[static_cast<size_t>(staged_.edge)]; }
    Place& former() { return places_[1 - static_cast<size_t>(staged_.edge)]; }

    WorkerContext& context_;
    const Job& job_;
    Problem problem_;
    Requirements requirements_;
    std::vector<Window> windows_;
    /// In place, the first input has no buffer of its own.
    std::array<Place, 2> places_;
    TensorDesc workspace_desc_;
    std::unique_ptr<StagedTensor> workspace_;
    TensorPack pack_;
    Trial staged_;
    bool just_moved_ = false;
    SetUpTimes times_;
    /// Last, so that it is destroyed while its buffers still exist.
    std::unique_ptr<Kernel> kernel_;
};

}  // namespace aclbench
