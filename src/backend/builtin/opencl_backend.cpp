#include "backend/builtin/opencl_backend.h"

#include "device/opencl/launch_limits.h"
#include "op/opencl_device.h"

namespace aclbench {
namespace {

class OpenClBackend final : public Backend {
public:
    explicit OpenClBackend(const Catalogue& catalogue) : catalogue_(catalogue) {}

    std::string name() const override { return "opencl"; }
    bool uses_opencl() const override { return true; }
    bool checks_descriptors() const override { return true; }
    void set_up(Device& device) override { device_ = &static_cast<OpenClDevice&>(device); }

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
        return verdict_of([&] { plan(problem, variant); });
    }

    bool suits(const Problem& problem, const std::string& impl) const override {
        const OpenClImplementation& implementation = look_up(problem, impl);
        return implementation.suits == nullptr || implementation.suits({problem, *device_, Value::mapping()});
    }

    std::vector<Tunable> tunables(const Problem& problem, const std::string& impl) const override {
        const OpenClImplementation& implementation = look_up(problem, impl);
        if (implementation.tunables == nullptr) {
            return {};
        }
        return implementation.tunables({problem, *device_, Value::mapping()});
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
            kernel_ = backend_.device_->instantiate(backend_.plan(problem, variant_));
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

    LaunchPlan plan(const Problem& problem, const Variant& variant) const {
        const OpenClImplementation& implementation = look_up(problem, variant.impl);
        require(validate_problem(*catalogue_.find(problem.op)->op, problem));
        LaunchPlan planned = implementation.plan({problem, *device_, variant.tuning});
        require_within_device_limits(planned, device_->info());
        return planned;
    }

    const Catalogue& catalogue_;
    OpenClDevice* device_ = nullptr;
};

}  // namespace

std::unique_ptr<Backend> make_opencl_backend(const Catalogue& catalogue) {
    return std::make_unique<OpenClBackend>(catalogue);
}

}  // namespace aclbench
