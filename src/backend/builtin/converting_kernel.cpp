#include "backend/builtin/converting_kernel.h"

#include "backend/builtin/conversion_plan.h"

namespace aclbench {
namespace {

class IdleKernel final : public Kernel {
public:
    Requirements requirements() const override { return {}; }
    void run(const TensorPack& /*pack*/, const Window& /*window*/, int /*thread*/) const override {}
};

class ConvertingKernel final : public Kernel {
public:
    ConvertingKernel(const Catalogue& catalogue, ConversionPlan plan, std::unique_ptr<Kernel> kernel,
                     Scheduler& scheduler)
        : plan_(std::move(plan)), main_(stage_of(std::move(kernel))), scheduler_(scheduler) {
        for (const ConversionPlan::Step& step : plan_.steps()) {
            conversions_.push_back(stage_of(catalogue.cpu_conversion(step.conversion)));
        }
    }

    Requirements requirements() const override {
        Requirements wanted = main_.kernel->requirements();
        wanted.workspace_bytes = plan_.workspace_bytes();
        wanted.grid = {};
        return wanted;
    }

    void prepare(const TensorPack& pack) override {
        convert(pack, true, false);
        main_.kernel->prepare(plain_pack(pack));
    }

    void run(const TensorPack& pack, const Window& /*window*/, int /*thread*/) const override {
        convert(pack, false, false);
        run_stage(main_, plain_pack(pack));
        convert(pack, false, true);
    }

private:
    struct Stage {
        std::vector<Window> windows;
        std::unique_ptr<Kernel> kernel;
    };

    Stage stage_of(std::unique_ptr<Kernel> kernel) const {
        return {plan_windows(kernel->requirements().grid, plan_.plain().threads, {}), std::move(kernel)};
    }

    void run_stage(const Stage& stage, const TensorPack& pack) const {
        scheduler_.run(*stage.kernel, pack, stage.windows, plan_.plain().threads, Schedule::Strategy::fixed);
    }

    TensorPack plain_pack(TensorPack pack) const {
        for (size_t index = 0; index < pack.tensors.size(); ++index) {
            pack.tensors[index] = {&plan_.plain().tensors[index],
                                   plan_.has_stand_in(index) ? pack.workspace : pack[index].buffer};
        }
        return pack;
    }

    void convert(const TensorPack& pack, bool once, bool outputs) const {
        for (size_t index = 0; index < conversions_.size(); ++index) {
            if (const ConversionPlan::Step& step = plan_.steps()[index];
                step.once == once && step.is_output == outputs) {
                void* own = pack[step.tensor].buffer;
                run_stage(conversions_[index], {{{&step.conversion.from, outputs ? pack.workspace : own},
                                                 {&step.conversion.to, outputs ? own : pack.workspace}}});
            }
        }
    }

    ConversionPlan plan_;
    Stage main_;
    std::vector<Stage> conversions_;
    Scheduler& scheduler_;
};

}  // namespace

std::unique_ptr<Kernel> configure_on_cpu(const Catalogue& catalogue, const Operator& op,
                                         const CpuImplementation& implementation, const Problem& problem,
                                         Scheduler& scheduler) {
    if (problem.has_nothing_to_do()) {
        return std::make_unique<IdleKernel>();
    }
    const ConversionPlan first(op, problem, 0, implementation.decodes);
    std::unique_ptr<Kernel> kernel = implementation.configure(first.plain());
    if (first.plain().tensors == problem.tensors) {
        return kernel;
    }
    // The stand-ins' offsets depend on the kernel's workspace, and the kernel may plan for its offsets.
    ConversionPlan plan(op, problem, kernel->requirements().workspace_bytes, implementation.decodes);
    kernel = implementation.configure(plan.plain());
    return std::make_unique<ConvertingKernel>(catalogue, std::move(plan), std::move(kernel), scheduler);
}

}  // namespace aclbench
