#include "backend/builtin/opencl_backend.h"

#include <numeric>

#include "backend/builtin/conversion_plan.h"
#include "device/accelerator/launch_limits.h"
#include "op/launcher.h"
#include "op/schema.h"

namespace aclbench {
namespace {

std::vector<size_t> inputs_that_only_prepare_reads(const LaunchPlan& plan, const Problem& problem) {
    std::vector<size_t> inputs(problem.input_count());
    std::iota(inputs.begin(), inputs.end(), 0);
    for (const Launch& launch : plan.launches) {
        for (const Argument& argument : launch.arguments) {
            const auto* tensor = std::get_if<TensorArgument>(&argument);
            const auto* image = std::get_if<ImageArgument>(&argument);
            if (!launch.once && (tensor != nullptr || image != nullptr)) {
                std::erase(inputs, static_cast<size_t>(tensor != nullptr ? tensor->index : image->index));
            }
        }
    }
    return inputs;
}

class OpenClBackend final : public Backend {
public:
    explicit OpenClBackend(const Catalogue& catalogue) : catalogue_(catalogue) {}

    std::string name() const override { return "opencl"; }
    DeviceApi api() const override { return DeviceApi::opencl; }
    OptIns opt_ins(const std::string& /*op*/) const override { return OptIns::everything(); }
    bool checks_descriptors() const override { return true; }

    void set_up(Device& device) override {
        const DeviceInfo& info = device.info();
        require(!info.arithmetic.is_embedded || info.extensions.find("cles_khr_int64") != std::string::npos,
                "the built-in kernels need 64-bit integers (cles_khr_int64), which {} lacks", info.name);
        device_ = &device;
    }

    std::vector<std::string> implementations(const std::string& op) const override {
        std::vector<std::string> names;
        if (const CatalogueEntry* entry = catalogue_.find(op)) {
            for (const OpenClImplementation& implementation : entry->opencl) {
                names.push_back(implementation.name);
            }
        }
        return names;
    }

    Status validate(const Problem& problem, const Variant& variant) const override {
        return verdict_of([&] { plan(problem, variant, *device_); });
    }

    bool suits(const Problem& problem, const std::string& impl) const override {
        const OpenClImplementation& implementation = look_up(problem, impl);
        return implementation.suits == nullptr || problem.has_nothing_to_do() ||
               implementation.suits({conversions_for(problem, implementation).plain(), *device_, Value::mapping()});
    }

    std::vector<Tunable> tunables(const Problem& problem, const std::string& impl) const override {
        const OpenClImplementation& implementation = look_up(problem, impl);
        if (implementation.tunables == nullptr || problem.has_nothing_to_do()) {
            return {};
        }
        return implementation.tunables({conversions_for(problem, implementation).plain(), *device_, Value::mapping()});
    }

    std::unique_ptr<Kernel> configure(const Problem& problem, const Variant& variant) override {
        return std::make_unique<ReplanningKernel>(*this, problem, variant);
    }

private:
    /// Plans again when the descriptors change, so that each plan may hold its exact strides.
    class ReplanningKernel final : public Kernel {
    public:
        ReplanningKernel(const OpenClBackend& backend, const Problem& problem, Variant variant)
            : backend_(backend), variant_(std::move(variant)) {
            adopt_final(problem);
        }

        void adopt_final(const Problem& problem) override {
            kernel_ = instantiate_to_fit(*backend_.device_, [&](Device& device) {
                LaunchPlan plan = backend_.plan(problem, variant_, device);
                plan.requirements.packed_inputs = inputs_that_only_prepare_reads(plan, problem);
                return plan;
            });
        }
        Requirements requirements() const override { return kernel_->requirements(); }
        void prepare(const TensorPack& pack) override { kernel_->prepare(pack); }
        void run(const TensorPack& pack, const Window& window, int thread) const override {
            kernel_->run(pack, window, thread);
        }

    private:
        const OpenClBackend& backend_;
        Variant variant_;
        std::unique_ptr<Kernel> kernel_;
    };

    const OpenClImplementation& look_up(const Problem& problem, const std::string& impl) const {
        if (const CatalogueEntry* entry = catalogue_.find(problem.op)) {
            for (const OpenClImplementation& implementation : entry->opencl) {
                if (implementation.name == impl) {
                    return implementation;
                }
            }
        }
        throw Refusal(fmt::format("opencl has no implementation '{}' of {}", impl, problem.op));
    }

    const Operator& operator_of(const Problem& problem) const { return *catalogue_.find(problem.op)->op; }

    ConversionPlan conversions_for(const Problem& problem, const OpenClImplementation& implementation,
                                   int64_t workspace_bytes = 0) const {
        return {operator_of(problem), problem, workspace_bytes, implementation.decodes};
    }

    LaunchPlan plan(const Problem& problem, const Variant& variant, Device& device) const {
        const OpenClImplementation& implementation = look_up(problem, variant.impl);
        require(validate_problem(operator_of(problem), problem));
        if (problem.has_nothing_to_do()) {
            return {};
        }
        const ConversionPlan first = conversions_for(problem, implementation);
        LaunchPlan planned = implementation.plan({first.plain(), device, variant.tuning});
        if (!first.steps().empty()) {
            // The stand-ins' offsets depend on the kernel's workspace, and the plan on those offsets.
            const ConversionPlan conversions =
                conversions_for(problem, implementation, planned.requirements.workspace_bytes);
            planned = implementation.plan({conversions.plain(), device, variant.tuning});
            add_conversions(conversions, device.info(), planned);
        }
        require(planned.requirements.padding.empty() || first.plain().tensors == problem.tensors,
                "it pads its tensors, so it takes no format and no mixed types");
        require_within_device_limits(planned, device.info());
        return planned;
    }

    void add_conversions(const ConversionPlan& conversions, const DeviceInfo& device, LaunchPlan& planned) const {
        for (Launch& launch : planned.launches) {
            for (Argument& argument : launch.arguments) {
                require(!std::holds_alternative<ImageArgument>(argument),
                        "it reads images, so it takes no format and no mixed types");
                if (const auto* tensor = std::get_if<TensorArgument>(&argument);
                    tensor != nullptr && conversions.has_stand_in(tensor->index)) {
                    argument = WorkspaceArgument{};
                }
            }
        }
        for (const ConversionPlan::Step& step : conversions.steps()) {
            std::vector<Launch> launches = catalogue_.opencl_conversion(step.conversion, device);
            for (Launch& launch : launches) {
                launch.once = step.once;
                for (Argument& argument : launch.arguments) {
                    if (const auto* tensor = std::get_if<TensorArgument>(&argument)) {
                        const bool is_own = tensor->index == (step.is_output ? 1 : 0);
                        argument =
                            is_own ? Argument(TensorArgument{static_cast<int>(step.tensor)}) : WorkspaceArgument{};
                    }
                }
            }
            planned.launches.insert(step.is_output ? planned.launches.end() : planned.launches.begin(),
                                    launches.begin(), launches.end());
        }
        planned.requirements.workspace_bytes = conversions.workspace_bytes();
    }

    const Catalogue& catalogue_;
    Device* device_ = nullptr;
};

}  // namespace

std::unique_ptr<Backend> make_opencl_backend(const Catalogue& catalogue) {
    return std::make_unique<OpenClBackend>(catalogue);
}

}  // namespace aclbench
