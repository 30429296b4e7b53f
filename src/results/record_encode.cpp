#include <cmath>
#include <limits>

#include "results/record_fields.h"
#include "results/record_format.h"

namespace aclbench {
namespace {

/// JSON has no infinity or NaN. The largest double stands for both, so that a column of figures stays numeric.
Value encode_figure(double figure) {
    return std::isfinite(figure) ? figure : std::numeric_limits<double>::max();
}

template <class Record, size_t Count>
Value encode_figures(const Record& record, const std::array<Figure<Record>, Count>& figures) {
    Value fields = Value::mapping();
    for (const Figure<Record>& figure : figures) {
        fields.entries().emplace_back(figure.name, encode_figure(record.*figure.member));
    }
    return fields;
}

Value encode_series(const std::vector<double>& figures) {
    Value::List items;
    items.reserve(figures.size());
    for (const double figure : figures) {
        items.push_back(encode_figure(figure));
    }
    return items;
}

Value encode_texts(const std::vector<std::string>& texts) {
    return Value::List(texts.begin(), texts.end());
}

Value encode_timing(const Timing& time) {
    Value fields = encode_figures(time, timing_figures);
    fields.set("noisy", time.noisy).set("samples_ns", encode_series(time.samples_ns));
    if (time.versus) {
        Value& versus = *fields.set("versus", encode_figures(*time.versus, ratio_figures)).find("versus");
        versus.set("baseline", time.versus->baseline).set("regression", time.versus->regression);
    }
    return fields;
}

Value encode_tensors(const std::vector<TensorPlacement>& tensors) {
    Value fields = Value::mapping();
    for (const TensorPlacement& tensor : tensors) {
        Value placement;
        placement.set("strides", tensor.strides).set("offset", tensor.offset);
        if (!tensor.format.empty()) {
            placement.set("format", tensor.format);
        }
        fields.set(tensor.name, std::move(placement));
    }
    return fields;
}

Value encode_maps(const std::vector<FaultMap>& maps) {
    Value::List items;
    for (const FaultMap& map : maps) {
        items.emplace_back()
            .set("tensor", map.tensor)
            .set("elements_per_column", map.elements_per_column)
            .set("rows_per_line", map.rows_per_line)
            .set("rows", encode_texts(map.rows));
    }
    return items;
}

void add_whole_model(const WholeModel& model, Value& line) {
    Value::List transfers;
    for (const Transfer& transfer : model.transfers) {
        transfers.push_back(Value::mapping({{"tensor", transfer.tensor},
                                            {"from", transfer.from},
                                            {"to", transfer.to},
                                            {"bytes", transfer.bytes},
                                            {"median_ns", transfer.median_ns}}));
    }
    line.set("placement", model.placement)
        .set("transfers", std::move(transfers))
        .set("buffer_bytes", model.buffer_bytes)
        .set("live_bytes", model.live_bytes)
        .set("weight_bytes", model.weight_bytes);
    if (!model.first_wrong.empty()) {
        line.set("first_wrong", model.first_wrong);
    }
}

}  // namespace

Value encode_liberties(const Liberties& liberties) {
    const Liberties none;
    Value fields = Value::mapping();
    if (liberties.overread_bytes != none.overread_bytes) {
        fields.set("overread_bytes", liberties.overread_bytes);
    }
    if (liberties.padding_write != none.padding_write) {
        fields.set("padding_write", liberties.padding_write);
    }
    if (liberties.overlapping_writes != none.overlapping_writes) {
        fields.set("overlapping_writes", liberties.overlapping_writes);
    }
    if (liberties.input_padding_write != none.input_padding_write) {
        fields.set("input_padding_write", liberties.input_padding_write);
    }
    if (liberties.zero_tail_lanes != none.zero_tail_lanes) {
        fields.set("zero_tail_lanes", liberties.zero_tail_lanes);
    }
    if (liberties.input_rounding != none.input_rounding) {
        fields.set("input_rounding", dtype_name(liberties.input_rounding));
    }
    if (liberties.accumulator != none.accumulator) {
        fields.set("accumulator", dtype_name(liberties.accumulator));
    }
    if (liberties.error_factor != none.error_factor) {
        fields.set("error_factor", encode_figure(liberties.error_factor));
    }
    for (DeviceArithmetic device = liberties.device; const auto& [name, holds] : named_flags(device)) {
        if (*holds) {
            fields.set(name, true);
        }
    }
    return fields;
}

Value encode_run(const RunRecord& run) {
    Value::List devices;
    for (const TargetRecord& target : run.targets) {
        devices.emplace_back()
            .set("backend", target.backend)
            .set("device", target.device)
            .set("driver", target.driver)
            .set("kind", target.kind)
            .set("selector", target.selector);
        for (const auto& [name, text] : {std::pair{"library_version", &target.library_version},
                                         {"fingerprint", &target.fingerprint},
                                         {"named_as", &target.named_as}}) {
            if (!text->empty()) {
                devices.back().set(name, *text);
            }
        }
        if (target.role != TargetRecord::Role::none) {
            devices.back().set("role", target.role == TargetRecord::Role::baseline ? "baseline" : "candidate");
        }
    }
    Value line;
    line.set("type", "run")
        .set("format", results_format)
        .set("version", run.version)
        .set("build_type", run.build_type)
        .set("command", run.command)
        .set("started", run.started)
        .set("seed", run.seed)
        .set("threads", run.threads)
        .set("cache", run.cache == CacheState::cold ? "cold" : "warm")
        .set("machine", run.machine)
        .set("devices", std::move(devices))
        .set("warnings", encode_texts(run.warnings))
        .set("defaults", run.defaults)
        .set("sweep_hash", run.sweep_hash)
        .set("settings", run.settings)
        .set("known_failures", run.known_failures)
        .set("shard", Value::mapping({{"index", run.shard_index}, {"count", run.shard_count}}));
    return line;
}

Value encode_case(const CaseRecord& record) {
    const Verdict& verdict = record.verdict;
    Value line = Value::mapping();
    line.entries().reserve(24);
    line.set("type", record.model ? "model" : "case")
        .set("id", record.id)
        .set("name", record.name)
        .set("count", record.count)
        .set("case", record.mapping)
        .set("title", record.title)
        .set("backend", record.backend)
        .set("device", record.device)
        .set("impl", record.impl)
        .set("status", status_name(verdict.status));
    if (verdict.reason != Reason::none) {
        line.set("reason", reason_name(verdict.reason));
    }
    if (!verdict.tensor.empty()) {
        line.set("tensor", verdict.tensor);
    }
    line.set("detail", verdict.detail).set("repro", record.repro).set("tensors", encode_tensors(verdict.tensors));
    if (!record.tuning.is(Value::Kind::null)) {
        line.set("tuning", record.tuning);
    }
    if (verdict.liberties != Liberties{}) {
        line.set("liberties", encode_liberties(verdict.liberties));
    }
    if (!verdict.omitted_checks.empty()) {
        line.set("omitted_checks", encode_texts(verdict.omitted_checks));
    }
    if (!record.shrunk.is(Value::Kind::null)) {
        line.set("shrunk", record.shrunk);
    }
    if (verdict.accuracy) {
        line.set("accuracy", encode_figures(*verdict.accuracy, accuracy_figures));
    }
    if (!verdict.maps.empty()) {
        line.set("maps", encode_maps(verdict.maps));
    }
    if (record.time) {
        line.set("time", encode_timing(*record.time));
    }
    if (record.nodes) {
        line.set("nodes", encode_texts(*record.nodes));
    }
    if (record.under_test >= 0) {
        line.set("under_test", record.under_test);
    }
    if (record.model) {
        add_whole_model(*record.model, line);
    }
    return line;
}

Value encode_end(const StatusCounts& counts) {
    Value by_status;
    for (const CaseStatus status : all_statuses) {
        by_status.set(status_name(status), counts.of(status));
    }
    return Value::mapping({{"type", "end"}, {"cases", counts.total()}, {"counts", by_status}});
}

}  // namespace aclbench
