#include "model/model_run.h"

#include <malloc.h>

#include "base/random.h"
#include "model/model_worker.h"
#include "model/output_comparison.h"
#include "tensor/npy.h"

namespace aclbench {

ModelRun::ModelRun(const std::vector<Target>& targets, const ModelSettings& settings, const ModelJob& job)
    : targets_(targets), settings_(settings), job_(job), runner_(std::in_place, targets, settings.checks) {
    for (size_t target = 0; target < settings.columns; ++target) {
        PlacementRules rules = settings.rules;
        rules.is_control = settings.baseline.is_control && settings.baseline.has(target);
        columns_.push_back({place_model(job.graph, settings.passes, runner_.value(), rules, target)});
    }
}

void ModelRun::check(ModelColumn& column) {
    ModelResult& result = column.result;
    const std::string inputs_folder =
        fmt::format("{}/inputs/{:04x}-{}", settings_.folder, hash_bytes(job_.name) & 0xffff, column.model.under_test);
    check_nodes(column.model, runner_.value(), inputs_folder, result);
    for (const auto& [index, file] : job_.expected) {
        const std::optional<std::string> difference =
            result.all_passed() ? find_output_difference(column.model.graph, index, result.outputs[index], file.second,
                                                         settings_.tolerance)
                                : std::nullopt;
        if (difference) {
            result.verdict = {
                CaseStatus::fail, Reason::mismatch,
                fmt::format("every node passes, but the model does not give {}; {}", file.first, *difference),
                job_.graph.tensor(job_.graph.outputs()[index]).name};
        }
    }
    if (settings_.checks.will_time && job_.is_timed && result.all_passed()) {
        audit_timed_nodes(runner_.value(), settings_.timing, column);
    }
}

void ModelRun::save_outputs(const ModelColumn& column) {
    std::vector<Items> outputs = column.result.outputs;
    if (!column.result.all_passed()) {
        // The check went on from the reference's results, but the files must hold what the kernels give.
        ModelWorker worker(column.model, runner_.value().executor());
        const std::optional<Verdict> fault = verdict_on_model_worker([&] {
            worker.bind_all();
            outputs = worker.infer_outputs();
        });
        if (fault) {
            return fmt::print(stderr, "aclbench: no outputs are saved, since an inference fails\n");
        }
    }
    create_folder(job_.outputs_folder);
    for (size_t index = 0; index < outputs.size(); ++index) {
        const GraphTensor& tensor = job_.graph.tensor(job_.graph.outputs()[index]);
        TensorDesc stored = tensor.desc();
        stored.shape = stored.is_scalar ? stored.shape : tensor.shape;
        write_npy(fmt::format("{}/{}.npy", job_.outputs_folder, index), stored, outputs[index].data());
    }
}

void ModelRun::run(ModelRecorder& recorder, ResultsWriter& writer) {
    const auto append_records = [&] {
        for (ModelColumn& column : columns_) {
            for (const CaseRecord& record : recorder.records_of(job_.name, column)) {
                writer.append(record);
            }
        }
    };
    try {
        for (ModelColumn& column : columns_) {
            if (!column.model.has_refused_node()) {
                check(column);
            }
        }
        if (!job_.outputs_folder.empty() && !columns_.front().model.has_refused_node()) {
            save_outputs(columns_.front());
        }
        runner_.value().finish();
        if (settings_.checks.will_time && job_.is_timed) {
            // The first runner's workers and data would hold memory while the models are timed.
            runner_.emplace(targets_, settings_.checks);
            malloc_trim(0);
            time_models(runner_.value(), settings_.baseline, settings_.timing, columns_);
        }
    } catch (...) {
        append_records();
        throw;
    }
    append_records();
}

}  // namespace aclbench
