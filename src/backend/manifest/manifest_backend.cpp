#include "backend/manifest/manifest_backend.h"

#include <algorithm>

#include "backend/manifest/manifest.h"
#include "base/arithmetic.h"
#include "device/accelerator/launch_limits.h"
#include "op/launcher.h"
#include "op/schema.h"

namespace aclbench {
namespace manifest {
namespace {

/// A plan, with where each part of it was written.
struct TracedPlan {
    struct Origin {
        const LaunchRule* launch;
        std::vector<const ArgumentRule*> arguments;
    };
    LaunchPlan plan;
    std::vector<Origin> origins;
    /// The tensors that it was planned for: the problem's, with the padding that the kernel asks for.
    std::vector<TensorDesc> tensors;
};

int64_t byte_count(const std::optional<Expression>& expression, const Scope& scope) {
    const int64_t bytes = expression ? expression->integer(scope) : 0;
    require(bytes >= 0, "{} is {}, which is no number of bytes", expression ? expression->text() : "", bytes);
    return bytes;
}

Dims sizes_of(const std::vector<Expression>& expressions, const Scope& scope) {
    Dims sizes;
    for (const Expression& expression : expressions) {
        sizes.push_back(expression.integer(scope));
    }
    return sizes;
}

void add_launch(const LaunchRule& rule, const Scope& scope, TracedPlan& traced) {
    Launch launch{rule.program.build(scope),    rule.entry.expand(scope),    {},
                  sizes_of(rule.global, scope), sizes_of(rule.local, scope), rule.once};
    if (scope.device.api == DeviceApi::cuda) {
        const size_t axes = std::max(launch.global.size(), launch.local.size());
        launch.global.resize(axes, 1);
        launch.local.resize(axes, 1);
        std::ranges::transform(launch.global, launch.local, launch.global.begin(), checked_mul);
        launch.shared_bytes = byte_count(rule.shared_bytes, scope);
    }
    TracedPlan::Origin origin{&rule, {}};
    for (const ArgumentRule& argument : rule.arguments) {
        if (argument.when.holds(scope)) {
            launch.arguments.push_back(argument.make(scope));
            origin.arguments.push_back(&argument);
        }
    }
    traced.plan.launches.push_back(std::move(launch));
    traced.origins.push_back(std::move(origin));
}

class ManifestBackend final : public Backend {
public:
    explicit ManifestBackend(Manifest manifest) : manifest_(std::move(manifest)) {}

    std::string name() const override { return manifest_.name; }
    DeviceApi api() const override { return manifest_.api; }
    OptIns opt_ins(const std::string& /*op*/) const override { return manifest_.claims.opt_ins(); }
    Value own_formats(const Problem& problem) const override { return manifest_.claims.formats_for(problem); }
    void set_up(Device& device) override {
        device_ = &device;
        if (manifest_.api == DeviceApi::cuda) {
            device.launcher()->can_build({});  // Without a compiler, this refuses the backend and not each case.
        }
    }

    std::vector<std::string> implementations(const std::string& op) const override {
        return op == manifest_.op->name ? std::vector<std::string>{"default"} : std::vector<std::string>{};
    }

    Status validate(const Problem& problem, const Variant& variant) const override {
        return verdict_of([&] { plan(problem, variant); });
    }

    std::vector<Tunable> tunables(const Problem& /*problem*/, const std::string& /*impl*/) const override {
        return manifest_.tunables;
    }

    std::unique_ptr<Kernel> configure(const Problem& problem, const Variant& variant) override {
        return std::make_unique<ManifestKernel>(*this, problem, variant);
    }

private:
    class ManifestKernel final : public Kernel {
    public:
        ManifestKernel(const ManifestBackend& backend, const Problem& problem, Variant variant)
            : backend_(backend), variant_(std::move(variant)) {
            instantiate(problem);
        }

        void adopt_final(const Problem& problem) override {
            if (problem.tensors != planned_for_) {
                require(backend_.manifest_.claims.opt_ins().late_padding,
                        "accepts only padding_applied: before_configure");
                instantiate(problem);
            }
        }
        Requirements requirements() const override { return kernel_->requirements(); }
        void prepare(const TensorPack& pack) override { kernel_->prepare(pack); }
        void run(const TensorPack& pack, const Window& window, int thread) const override {
            kernel_->run(pack, window, thread);
        }

    private:
        void instantiate(const Problem& problem) {
            TracedPlan traced = backend_.plan(problem, variant_);
            planned_for_ = std::move(traced.tensors);
            try {
                kernel_ = backend_.device_->launcher()->instantiate(traced.plan);
            } catch (const SignatureError& error) {
                const TracedPlan::Origin& origin = traced.origins[error.launch];
                using Part = SignatureError::Part;
                const std::string& location = error.part == Part::one_argument
                                                  ? origin.arguments[error.argument]->location
                                              : error.part == Part::entry ? origin.launch->entry_location
                                                                          : origin.launch->arguments_location;
                throw InputError(fmt::format("{}: {}", location, error.what()));
            }
            for (size_t launch = 0; launch < traced.origins.size(); ++launch) {
                const std::vector<std::string> declared =
                    backend_.device_->launcher()->parameters_of(traced.plan.launches[launch]);
                for (size_t index = 0; index < declared.size(); ++index) {
                    traced.origins[launch].arguments[index]->expect_suits(declared[index]);
                }
            }
        }

        const ManifestBackend& backend_;
        Variant variant_;
        std::vector<TensorDesc> planned_for_;
        std::unique_ptr<Kernel> kernel_;
    };

    /// Gives the tensors the padding that the kernel asks for, as the harness will, and returns what it asks for.
    std::vector<Padding> grow_padding(Problem& problem, const Variant& variant) const {
        std::vector<Padding> wanted(problem.tensors.size());
        const Scope scope{problem, device_->info(), variant.tuning};
        for (const PaddingRule& rule : manifest_.padding) {
            if (const int index = problem.index_of(rule.tensor); index >= 0) {
                wanted[index].*rule.side = std::max(wanted[index].*rule.side, rule.elements.integer(scope));
            }
        }
        problem.grow_padding(wanted);
        return wanted;
    }

    void require_unpadded(const Problem& problem, const Variant& variant) const {
        Problem least = problem;
        for (TensorDesc& tensor : least.tensors) {
            tensor.set_padding({});
        }
        grow_padding(least, variant);
        require(least.tensors == problem.tensors, "accepts only padding: none");
    }

    TracedPlan plan(Problem problem, const Variant& variant) const {
        require(problem.op == manifest_.op->name, "{} is a kernel for {}", manifest_.name, manifest_.op->name);
        require(validate_problem(*manifest_.op, problem));
        manifest_.claims.require_claimed(problem);

        // Rules and arguments see the strides that the kernel will get.
        TracedPlan traced;
        Requirements& needs = traced.plan.requirements;
        if (!problem.padding_is_final) {
            needs.padding = grow_padding(problem, variant);
        }
        if (manifest_.claims.only_unpadded()) {
            require_unpadded(problem, variant);
        }
        const Scope scope{problem, device_->info(), variant.tuning};
        for (const Expression& rule : manifest_.rules) {
            require(rule.holds(scope), "requires {}", rule.text());
        }

        needs.workspace_bytes = byte_count(manifest_.workspace, scope);
        needs.liberties = manifest_.liberties;
        needs.liberties.overread_bytes = byte_count(manifest_.overread_bytes, scope);
        for (const LaunchRule& launch : manifest_.launches) {
            if (launch.when.holds(scope)) {
                add_launch(launch, scope, traced);
            }
        }
        require(!std::ranges::all_of(traced.plan.launches, &Launch::once), "no launch's 'when' holds");
        require_within_device_limits(traced.plan, device_->info());
        traced.tensors = std::move(problem.tensors);
        return traced;
    }

    Manifest manifest_;
    Device* device_ = nullptr;
};

}  // namespace
}  // namespace manifest

std::unique_ptr<Backend> load_manifest(const std::string& path, const Catalogue& catalogue) {
    return std::make_unique<manifest::ManifestBackend>(manifest::read_manifest(path, catalogue));
}

}  // namespace aclbench
