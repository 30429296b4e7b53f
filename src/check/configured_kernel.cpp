#include "check/configured_kernel.h"

#include <algorithm>

#include "op/schema.h"

namespace aclbench {

void adopt_own_formats(const Backend& backend, const Operator& op, Problem& problem) {
    const Value formats = backend.own_formats(problem);
    if (formats.entries().empty()) {
        return;
    }
    const Problem given = problem;
    apply_formats(formats, problem);
    require(validate_problem(op, problem));
    for (size_t index = 0; index < given.tensors.size(); ++index) {
        require(given.tensors[index].item_shape() == problem.tensors[index].item_shape(),
                "its format would make the blocks of {} run along another axis", given.tensors[index].name);
    }
}

ConfiguredKernel::ConfiguredKernel(WorkerContext& worker, const Job& job)
    : context(worker), problem(job.problem), strategy(job.schedule.strategy) {
    const Problem configured = job.problem_at_configure();
    const CallMark call(context.activity, Activity::Call::configure);
    const double compiled_before = context.device.compile_ns();
    kernel = context.backend.configure(configured, job.variant);
    requirements = kernel->requirements();
    problem.grow_padding(requirements.padding);
    problem.padding_is_final = true;
    require(context.backend.validate(problem, job.variant));
    if (problem.tensors != configured.tensors) {
        kernel->adopt_final(problem);
        requirements = kernel->requirements();
    }
    requirements.liberties.device = context.device.info().arithmetic;
    compile_ns = context.device.compile_ns() - compiled_before;
    configure_ns = std::max(0.0, call.elapsed_ns() - compile_ns);
    if (requirements.workspace_bytes < 0 || std::ranges::min(requirements.grid.extents) < 1) {
        throw std::runtime_error("configure asked for a negative workspace or an empty grid of work");
    }
    windows = plan_windows(requirements.grid, problem.threads, job.schedule);
}

void ConfiguredKernel::destroy() {
    const CallMark call(context.activity, Activity::Call::destroy);
    kernel.reset();
}

}  // namespace aclbench
