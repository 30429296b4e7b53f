#include "backend/builtin/cpu_backend.h"

#include <hwy/targets.h>

#include "backend/builtin/conversion_plan.h"
#include "backend/builtin/converting_kernel.h"
#include "base/text.h"
#include "op/schema.h"

namespace aclbench {
namespace {

struct InstructionSet {
    std::string name;
    int64_t target;
};

/// Best first.
const std::vector<InstructionSet>& instruction_sets() {
    static const std::vector<InstructionSet> sets = [] {
        std::vector<InstructionSet> found;
        // Highway counts NEON only with the AES extension, which no kernel uses, and prints a warning without it. So it
        // is asked only if there is a choice. The build's own target always runs.
        if constexpr (HWY_TARGETS != HWY_STATIC_TARGET) {
            for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
                found.push_back({lowercase(hwy::TargetName(target)), target});
            }
        }
        if (found.empty()) {
            found.push_back({lowercase(hwy::TargetName(HWY_STATIC_TARGET)), HWY_STATIC_TARGET});
        }
        hwy::GetChosenTarget().Update(found.front().target);
        return found;
    }();
    return sets;
}

/// Configures again when the descriptors change, so that each kernel may plan for its exact strides.
class ReplanningCpuKernel final : public Kernel {
public:
    using Configure = std::function<std::unique_ptr<Kernel>(const Problem&)>;

    ReplanningCpuKernel(Configure configure, int64_t target, const Problem& problem)
        : configure_(std::move(configure)), target_(target) {
        adopt_final(problem);
    }

    void adopt_final(const Problem& problem) override {
        hwy::GetChosenTarget().Update(target_);
        kernel_ = configure_(problem);
        hwy::GetChosenTarget().Update(instruction_sets().front().target);
    }
    Requirements requirements() const override { return kernel_->requirements(); }
    void prepare(const TensorPack& pack) override { kernel_->prepare(pack); }
    void run(const TensorPack& pack, const Window& window, int thread) const override {
        kernel_->run(pack, window, thread);
    }

private:
    Configure configure_;
    int64_t target_;
    std::unique_ptr<Kernel> kernel_;
};

class CpuBackend final : public Backend {
public:
    explicit CpuBackend(const Catalogue& catalogue) : catalogue_(catalogue) {}

    std::string name() const override { return "cpu"; }
    DeviceApi api() const override { return DeviceApi::host; }
    OptIns opt_ins(const std::string& /*op*/) const override { return OptIns::everything(); }
    bool checks_descriptors() const override { return true; }

    std::vector<std::string> implementations(const std::string& op) const override {
        std::vector<std::string> names;
        if (const CatalogueEntry* entry = catalogue_.find(op)) {
            for (const InstructionSet& set : instruction_sets()) {
                const bool best = &set == &instruction_sets().front();
                for (const CpuImplementation& implementation : entry->cpu) {
                    names.push_back(best ? implementation.name : implementation.name + "@" + set.name);
                }
            }
        }
        return names;
    }

    Status validate(const Problem& problem, const Variant& variant) const override {
        return verdict_of([&] { accept(problem, variant.impl); });
    }

    bool suits(const Problem& problem, const std::string& impl) const override {
        const Selection selection = look_up(problem, impl);
        const auto suits = selection.implementation->suits;
        return suits == nullptr || problem.has_nothing_to_do() || suits(selection.plain(problem));
    }

    std::unique_ptr<Kernel> configure(const Problem& problem, const Variant& variant) override {
        const Selection selection = accept(problem, variant.impl);
        return std::make_unique<ReplanningCpuKernel>(
            [this, selection](const Problem& final) {
                return configure_on_cpu(catalogue_, *selection.op, *selection.implementation, final, scheduler_);
            },
            selection.target, problem);
    }

private:
    struct Selection {
        const Operator* op;
        const CpuImplementation* implementation;
        int64_t target;

        Problem plain(const Problem& problem) const {
            return ConversionPlan(*op, problem, 0, implementation->decodes).plain();
        }
    };

    Selection look_up(const Problem& problem, const std::string& impl) const {
        if (const CatalogueEntry* entry = catalogue_.find(problem.op)) {
            for (const CpuImplementation& implementation : entry->cpu) {
                for (const InstructionSet& set : instruction_sets()) {
                    if (impl == implementation.name || impl == implementation.name + "@" + set.name) {
                        return {entry->op.get(), &implementation, set.target};
                    }
                }
            }
        }
        throw Refusal(fmt::format("cpu has no implementation '{}' of {}", impl, problem.op));
    }

    Selection accept(const Problem& problem, const std::string& impl) const {
        const Selection selection = look_up(problem, impl);
        require(validate_problem(*selection.op, problem));
        if (selection.implementation->rules != nullptr && !problem.has_nothing_to_do()) {
            selection.implementation->rules(selection.plain(problem));
        }
        return selection;
    }

    const Catalogue& catalogue_;
    Scheduler scheduler_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Catalogue& catalogue) {
    return std::make_unique<CpuBackend>(catalogue);
}

}  // namespace aclbench
