#pragma once

#include <vector>

#include "aclbench/plugin.h"
#include "op/backend.h"

namespace aclbench {

/// A problem and a variant as a plugin sees them. It owns all that the C structs point to, so it cannot move.
class CProblem {
public:
    CProblem(Problem problem, Variant variant);
    CProblem(const CProblem&) = delete;
    CProblem& operator=(const CProblem&) = delete;
    ~CProblem() = default;

    const aclbench_problem* get() const { return &view_; }

private:
    Problem problem_;
    Variant variant_;
    std::vector<std::string> formats_;
    std::vector<aclbench_tensor> tensors_;
    std::vector<aclbench_param> params_;
    std::vector<aclbench_param> tuning_;
    std::vector<const aclbench_tensor*> tensor_pointers_;
    std::vector<const aclbench_param*> param_pointers_;
    std::vector<const aclbench_param*> tuning_pointers_;
    aclbench_problem view_{};
};

}  // namespace aclbench
