#pragma once

#include <memory>
#include <optional>

#include "check/configured_kernel.h"
#include "check/tensor_set.h"
#include "check/trial.h"
#include "op/allocating_kernel.h"

namespace aclbench {

struct SetUpTimes {
    /// Compilation aside.
    double configure_ns = 0;
    double compile_ns = 0;
    double prepare_ns = 0;
    double first_run_ns = 0;
};

/// A configured kernel, bound to a set of tensors.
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
    void launch();
    /// Follows `launch` before the outputs are read, for a kernel that leaves its results in memory of its own.
    void copy_results();
    /// Stages the outputs alone again, so that `inspect` sees only what later runs write. In place, that is the input.
    void restage_outputs();
    Observation inspect();

    /// With the final descriptors.
    const Problem& problem() const { return configured_.problem; }
    const Requirements& requirements() const { return configured_.requirements; }
    std::vector<std::string> omitted_checks() const { return configured_.kernel->omitted_checks(); }
    const DeviceInfo& device() const { return context_.device.info(); }
    const SetUpTimes& times() const { return times_; }
    int64_t planned_windows() const { return std::ssize(configured_.windows); }
    Allowance allowance() const { return {job_.tolerance, configured_.requirements.liberties}; }
    CaseData& data() const { return *job_.data; }
    /// The index of the data set that is staged.
    size_t staged_set() const { return staged_.data_set; }
    /// By its index in Problem::tensors.
    StagedTensor& staged(size_t index) { return (*tensors_)[index]; }
    StagedTensor& staged_output(size_t index = 0) { return staged(configured_.problem.input_count() + index); }
    /// What `stage` loaded into a tensor, dense and in logical order. Null for poison.
    const std::byte* staged_elements(size_t index) const;

private:
    void load_tensor(size_t index);
    Observation run_under_audit(int64_t wanted_windows);

    WorkerContext& context_;
    const Job& job_;
    std::optional<TensorSet> tensors_;
    Trial staged_;
    SetUpTimes times_;
    ConfiguredKernel configured_;
    /// The same kernel, if it is of that kind.
    AllocatingKernel* allocating_ = dynamic_cast<AllocatingKernel*>(configured_.kernel.get());
};

}  // namespace aclbench
