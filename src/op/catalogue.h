#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "op/backend.h"
#include "op/device.h"
#include "op/launch_plan.h"
#include "op/operator.h"

namespace aclbench {

/// A built-in CPU implementation. It only sees problems that their operator accepts, and only plain ones: see
/// backend/builtin/conversion_plan.h. If the descriptors change after
/// `configure`, it is configured again, so its kernel may plan for the exact strides.
struct CpuImplementation {
    std::string name;
    /// Picks its instruction set here, through Highway's dispatch, which the backend steers for `--impl`.
    std::unique_ptr<Kernel> (*configure)(const Problem&) = nullptr;
    /// Its own limits, stated with `require`. Null if it takes every valid problem.
    void (*rules)(const Problem&) = nullptr;
    /// See Backend::suits. Null for always.
    bool (*suits)(const Problem&) = nullptr;
    /// Whether it reads this input in the type in which it is stored, where others would get a copy in f32.
    bool (*decodes)(const Problem&, size_t tensor) = nullptr;
};

/// What an OpenCL implementation plans for.
struct PlanRequest {
    const Problem& problem;
    Device& device;
    /// See Variant::tuning.
    const Value& tuning;

    int64_t tuned(std::string_view name, int64_t fallback) const {
        const Value* value = tuning.find(name);
        return value != nullptr ? value->integer() : fallback;
    }
};

/// A built-in OpenCL implementation, under the same terms as a CPU one.
struct OpenClImplementation {
    std::string name;
    /// Also its `validate`: it states its limits with `require`.
    LaunchPlan (*plan)(const PlanRequest&) = nullptr;
    bool (*suits)(const PlanRequest&) = nullptr;
    std::vector<Tunable> (*tunables)(const PlanRequest&) = nullptr;
    decltype(CpuImplementation::decodes) decodes = nullptr;
};

/// An operator with its built-in implementations, most preferred first.
struct CatalogueEntry {
    std::shared_ptr<const Operator> op;
    std::vector<CpuImplementation> cpu;
    std::vector<OpenClImplementation> opencl;
};

/// Copies a tensor into another of the same shape, with another type or format. One of the two is dense, with
/// axis 0 outermost and no inner blocks. If the types differ, that one is f32. An empty `from` fills `to` with
/// `neutral_value` instead.
struct TensorConversion {
    TensorDesc from;
    TensorDesc to;
    double neutral_value = 0;
};

struct Catalogue {
    std::vector<CatalogueEntry> entries;
    /// A kernel for a pack of the two tensors.
    std::unique_ptr<Kernel> (*cpu_conversion)(const TensorConversion&) = nullptr;
    /// Launches whose tensor arguments 0 and 1 are the two tensors.
    std::vector<Launch> (*opencl_conversion)(const TensorConversion&, const DeviceInfo&) = nullptr;
    /// The same for CUDA, and only between tensors of one type.
    std::vector<Launch> (*cuda_copy)(const TensorConversion&) = nullptr;

    /// Null if there is no such operator.
    const CatalogueEntry* find(std::string_view op) const;
    std::vector<std::string> names() const;
    /// What to write in place of a word that names no operator.
    std::string advice_on(std::string_view typed) const;
};

}  // namespace aclbench
