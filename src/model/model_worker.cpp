#include "model/model_worker.h"

#include <algorithm>

#include "measure/sampling.h"

namespace aclbench {

ModelWorker::ModelWorker(const PlacedModel& model, const Executor& executor)
    : model_(model), executor_(executor), is_filled_(model.plan().slots.size()) {
    whole_limits_.seconds = executor.settings().timeout_seconds > 0 ? 0 : whole_limits_.seconds;
    for (const NodePlacement& placed : model.nodes) {
        const CallLimits& own = node_limits_.emplace_back(
            executor.limits_for(executor.targets()[placed.outcome.target], placed.checked, {}));
        whole_limits_.seconds = std::max(whole_limits_.seconds, own.seconds);
        whole_limits_.configure_grace = std::max(whole_limits_.configure_grace, own.configure_grace);
        whole_limits_.first_launch_grace += own.first_launch_grace;
    }
    whole_limits_.seconds = std::max(whole_limits_.seconds, executor.settings().timeout_seconds);
}

void ModelWorker::restart() {
    process_.reset();
    is_filled_.assign(is_filled_.size(), false);
}

void ModelWorker::finish() {
    if (process_ && process_->alive()) {
        process_->ask(Wire::of(Request::quit), whole_limits_);
    }
    restart();
}

Wire ModelWorker::send(const Wire& request, const CallLimits& limits) {
    if (!process_) {
        WorkerOptions options{.will_time = executor_.settings().will_time};
        for (const auto& backend : model_.loaded.backends) {
            options.backend = options.backend.kind == BackendSpec::Kind::python ? options.backend : backend.spec;
        }
        process_ = std::make_unique<WorkerProcess>(block_, options);
        process_->ask(Wire::of(Request::model, ModelAction::load, model_.loaded), {});
    }
    try {
        return process_->ask(request, limits);
    } catch (const OutOfMemory& shortage) {
        throw InputError(fmt::format("the model is too large: {}", shortage.what()));
    }
}

void ModelWorker::ask_step(ModelAction action, size_t step) {
    const PlanStep& planned = model_.plan().steps[step];
    send(Wire::of(Request::model, action, static_cast<int64_t>(step)),
         planned.kind == PlanStep::Kind::node ? node_limits_[planned.node] : whole_limits_);
}

void ModelWorker::write(size_t slot, const Items& items) {
    std::ranges::copy(items, block_.reserve(std::max<int64_t>(1, std::ssize(items))));
    ask(ModelAction::write, slot);
    block_.release_pages();
    is_filled_[slot] = true;
}

Items ModelWorker::read(size_t slot) {
    return ask(ModelAction::read, slot).get<Items>();
}

void ModelWorker::run_once(size_t step) {
    for (const ModelAction action : {ModelAction::bind, ModelAction::run, ModelAction::unbind}) {
        ask_step(action, step);
    }
    for (const size_t slot : model_.plan().steps[step].outputs) {
        is_filled_[slot] = true;
    }
}

void ModelWorker::bind_all() {
    const Plan& plan = model_.plan();
    const auto give = [&](size_t slot) {
        if (plan.slots[slot].is_given && !holds(slot)) {
            write(slot, *model_.graph.evaluate(plan.slots[slot].tensor));
        }
    };
    // A step at a time, so that weights which a kernel packs are freed before the next ones are loaded.
    for (size_t step = 0; step < plan.steps.size(); ++step) {
        std::ranges::for_each(plan.steps[step].inputs, give);
        ask_step(ModelAction::bind, step);
    }
    std::ranges::for_each(plan.outputs, give);
}

std::vector<Items> ModelWorker::infer_outputs() {
    ask(ModelAction::poison);
    ask(ModelAction::infer, SampleRequest(), -1);
    std::vector<Items> outputs;
    for (const size_t slot : model_.plan().outputs) {
        outputs.push_back(read(slot));
    }
    return outputs;
}

std::optional<Verdict> verdict_on_model_worker(const std::function<void()>& requests, int64_t* step) {
    try {
        requests();
    } catch (const InputError&) {
        throw;
    } catch (const WorkerLost& lost) {
        if (step != nullptr) {
            *step = lost.step;
        }
        return lost.verdict;
    } catch (const std::runtime_error& error) {
        return Verdict{CaseStatus::fail, Reason::error, error.what()};
    }
    return std::nullopt;
}

}  // namespace aclbench
