#include "model/model_records.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "results/results_reader.h"

namespace aclbench {
namespace {

WholeModel describe_whole(const ModelColumn& column, const std::vector<Target>& targets) {
    const PlacedModel& model = column.model;
    WholeModel whole;
    for (const NodePlacement& placed : model.nodes) {
        const std::string& backend = targets[placed.outcome.target].name;
        if (!placed.is_refused()) {
            whole.placement.set(backend, whole.placement.has(backend) ? whole.placement.at(backend).integer() + 1 : 1);
        }
    }
    const Plan& plan = model.plan();
    for (size_t index = 0; index < plan.steps.size(); ++index) {
        if (const PlanStep& step = plan.steps[index]; step.kind != PlanStep::Kind::node) {
            const Slot& from = plan.slots[step.inputs[0]];
            whole.transfers.push_back({model.graph.tensor(from.tensor).name, model.device_names[from.device],
                                       model.device_names[plan.slots[step.outputs[0]].device], from.desc.buffer_bytes(),
                                       column.result.step_ns.empty() ? 0 : column.result.step_ns[index]});
        }
    }
    for (const PlannedBuffer& buffer : plan.buffers) {
        whole.buffer_bytes += buffer.is_shared ? buffer.request.bytes : 0;
    }
    whole.live_bytes = plan.live_bytes;
    whole.weight_bytes = column.result.weight_bytes;
    return whole;
}

}  // namespace

CaseRecord ModelRecorder::node_record(const PlacedModel& model, size_t index, ModelResult::CheckedNode& checked) {
    Case shown = model.nodes[index].checked;
    recorder_.apply_known_failures(shown, checked.outcome);
    CaseRecord record = recorder_.record_of(shown, checked.outcome);
    if (!checked.data.is(Value::Kind::null)) {
        shown.mapping.set("data", checked.data);
        record.repro = recorder_.record_of(shown, checked.outcome).repro;
    }
    const Node& node = model.graph.nodes()[index];
    record.name = name_of(node);
    record.under_test = static_cast<int64_t>(model.under_test);
    std::vector<std::string>& names = record.nodes.emplace();
    // A fallback may run the same node for several backends.
    uint64_t id = checked.outcome.target == model.under_test
                      ? shown.id
                      : hash_combine(shown.id, hash_bytes(targets_[model.under_test].name));
    for (const SourceNode& source : node.sources) {
        names.push_back(source.name);
        id = hash_combine(id, hash_bytes(source.name));
    }
    // One node of the file may give the same case twice, and so may several data sets.
    do {
        id = mix64(id);
        record.id = fmt::format("{:016x}", id);
    } while (!keys_.insert(result_key(record)).second);
    return record;
}

CaseRecord ModelRecorder::whole_record(const std::string& name, const ModelColumn& column) const {
    const Graph& graph = column.model.graph;
    Value inputs = Value::mapping();
    for (TensorId id = 0; id < graph.tensor_count(); ++id) {
        if (const GraphTensor& tensor = graph.tensor(id); tensor.origin == GraphTensor::Origin::input) {
            inputs.set(tensor.name, tensor.shape);
        }
    }
    CaseRecord record;
    record.mapping = Value::mapping({{"op", "model"}, {"model", name}, {"inputs", inputs}});
    record.id = fmt::format("{:016x}", hash_bytes(record.mapping.to_yaml()));
    record.title = name;
    record.backend = targets_[column.model.under_test].name;
    record.device = targets_[column.model.under_test].device_name;
    record.under_test = static_cast<int64_t>(column.model.under_test);
    record.repro = command_;
    record.verdict = column.result.verdict;
    record.time = column.result.time;
    record.model = describe_whole(column, targets_);
    return record;
}

std::vector<CaseRecord> ModelRecorder::records_of(const std::string& name, ModelColumn& column) {
    const PlacedModel& model = column.model;
    std::vector<CaseRecord> records;
    for (size_t index = 0; index < model.nodes.size(); ++index) {
        if (model.nodes[index].is_refused()) {
            ModelResult::CheckedNode refused{model.nodes[index].outcome};
            records.push_back(node_record(model, index, refused));
        } else if (index < column.result.nodes.size()) {
            records.push_back(node_record(model, index, column.result.nodes[index]));
        }
    }
    const auto first_that = [&](const auto& has_status) {
        return std::ranges::find_if(records, [&](const CaseRecord& node) { return has_status(node.verdict.status); });
    };
    const auto wrong = first_that(is_failure);
    const auto not_passed = first_that([](CaseStatus status) { return status != CaseStatus::pass; });
    CaseRecord whole = whole_record(name, column);
    if (model.has_refused_node()) {
        whole.verdict = {.status = CaseStatus::unsupported,
                         .detail = fmt::format("no backend takes {} of its {}; add --fallback cpu to run them there",
                                               records.size(), plural(std::ssize(model.nodes), "node"))};
    } else if (wrong != records.end()) {
        whole.model.value().first_wrong = wrong->name;
        whole.verdict = {CaseStatus::fail, wrong->verdict.reason, "its first wrong node is " + wrong->name};
        whole.repro = wrong->repro;
    } else if (not_passed != records.end() && !is_failure(whole.verdict.status)) {
        const CaseStatus status = not_passed->verdict.status;
        whole.verdict = {.status = status == CaseStatus::known_failure ? status : CaseStatus::skipped,
                         .detail = fmt::format("its node {} is {}", not_passed->name, status_name(status))};
    }
    if (model.has_refused_node() || column.result.nodes.size() == model.nodes.size()) {
        records.push_back(std::move(whole));
    }
    return records;
}

}  // namespace aclbench
