#pragma once

#include <vector>

#include "op/catalogue.h"

namespace aclbench {

/// How a built-in kernel runs a problem that is not plain. A plain problem has no format, no type that needs an opt-in,
/// and no empty tensor. Its tensors are all of one float type, or are all integers. Types stay as they are
/// under Operator::converts_types.
///
/// Each tensor that is in the way gets a plain stand-in in the workspace. Inputs are converted into theirs before the
/// kernel runs, and outputs out of theirs afterwards.
class ConversionPlan {
public:
    struct Step {
        /// The index in Problem::tensors.
        size_t tensor;
        TensorConversion conversion;
        bool is_output;
        /// It runs in `prepare` only.
        bool once;
    };

    /// The stand-ins follow the first `kernel_workspace_bytes` of the workspace. For `decodes`, see CpuImplementation.
    ConversionPlan(const Operator& op, const Problem& problem, int64_t kernel_workspace_bytes = 0,
                   decltype(CpuImplementation::decodes) decodes = nullptr);

    /// What the kernel is configured for. A stand-in's buffer is the whole workspace.
    const Problem& plain() const { return plain_; }
    const std::vector<Step>& steps() const { return steps_; }
    bool has_stand_in(size_t tensor) const;
    int64_t workspace_bytes() const { return workspace_bytes_; }

private:
    Problem plain_;
    std::vector<Step> steps_;
    int64_t workspace_bytes_;
};

}  // namespace aclbench
