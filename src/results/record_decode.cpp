#include <algorithm>
#include <limits>
#include <set>

#include "base/status.h"
#include "results/record_fields.h"
#include "results/record_format.h"

namespace aclbench {
namespace {

/// Takes the fields out of one JSON object. One that is absent or null leaves its target as it was.
class FieldReader {
public:
    FieldReader(Value& object, std::string_view name) : object_(object) { expect(object, Value::Kind::mapping, name); }

    Value* find(std::string_view name, Value::Kind kind) {
        Value* field = find(name);
        return field == nullptr ? nullptr : &expect(*field, kind, name);
    }

    template <class Target>
    void take(std::string_view name, Target& target) {
        if (Value* field = find(name)) {
            convert(*field, name, target);
        }
    }

    template <class Target>
    void require(std::string_view name, Target& target) {
        if (find(name) == nullptr) {
            throw InputError(fmt::format("the field '{}' is missing", name));
        }
        take(name, target);
    }

    template <class Record, size_t Count>
    void take_figures(const std::array<Figure<Record>, Count>& figures, Record& record) {
        for (const Figure<Record>& figure : figures) {
            take(figure.name, record.*figure.member);
        }
    }

private:
    Value* find(std::string_view name) {
        Value* field = object_.find(name);
        return field == nullptr || field->is(Value::Kind::null) ? nullptr : field;
    }

    static Value& expect(Value& value, Value::Kind kind, std::string_view name) {
        constexpr std::array kinds{"null", "true or false", "a whole number", "a number",
                                   "text", "a list",        "an object"};
        if (!value.is(kind) && !(kind == Value::Kind::real && value.is(Value::Kind::integer))) {
            throw InputError(fmt::format("'{}' must be {}", name, kinds[static_cast<size_t>(kind)]));
        }
        return value;
    }

    static void convert(Value& value, std::string_view name, bool& target) {
        target = expect(value, Value::Kind::boolean, name).boolean();
    }
    template <std::integral Integer>
    static void convert(Value& value, std::string_view name, Integer& target) {
        target = static_cast<Integer>(expect(value, Value::Kind::integer, name).integer());
    }
    static void convert(Value& value, std::string_view name, double& target) {
        using Limits = std::numeric_limits<double>;
        const double figure = expect(value, Value::Kind::real, name).real();
        target = figure == Limits::max() ? Limits::infinity() : figure;
    }
    static void convert(Value& value, std::string_view name, std::string& target) {
        target = expect(value, Value::Kind::text, name).text();
    }
    static void convert(Value& value, std::string_view name, Value& target) {
        target = std::move(expect(value, Value::Kind::mapping, name));
    }
    template <class Item>
    static void convert(Value& value, std::string_view name, std::vector<Item>& target) {
        for (Value& item : expect(value, Value::Kind::list, name).list()) {
            convert(item, name, target.emplace_back());
        }
    }

    Value& object_;
};

template <class Enum>
Enum known_word(std::optional<Enum> parsed, std::string_view field, const std::string& word) {
    if (!parsed) {
        throw InputError(fmt::format("{} is no {} that this release knows", Value(word).to_yaml(), field));
    }
    return *parsed;
}

Timing decode_timing(Value& object) {
    FieldReader fields(object, "time");
    Timing time;
    fields.take_figures(timing_figures, time);
    fields.take("noisy", time.noisy);
    fields.take("samples_ns", time.samples_ns);
    if (Value* versus = fields.find("versus", Value::Kind::mapping)) {
        FieldReader ratio_fields(*versus, "versus");
        BaselineRatio& ratio = time.versus.emplace();
        ratio_fields.take_figures(ratio_figures, ratio);
        ratio_fields.take("baseline", ratio.baseline);
        ratio_fields.take("regression", ratio.regression);
    }
    return time;
}

Liberties decode_liberties(Value& object) {
    FieldReader fields(object, "liberties");
    Liberties liberties;
    fields.take("overread_bytes", liberties.overread_bytes);
    fields.take("padding_write", liberties.padding_write);
    fields.take("overlapping_writes", liberties.overlapping_writes);
    fields.take("input_padding_write", liberties.input_padding_write);
    fields.take("error_factor", liberties.error_factor);
    fields.take("zero_tail_lanes", liberties.zero_tail_lanes);
    for (const auto& [name, holds] : named_flags(liberties.device)) {
        fields.take(name, *holds);
    }
    if (const Value* name = fields.find("accumulator", Value::Kind::text)) {
        liberties.accumulator = known_word(parse_dtype(name->text()), "type", name->text());
    }
    if (const Value* name = fields.find("input_rounding", Value::Kind::text)) {
        liberties.input_rounding = known_word(parse_rounding_type(name->text()), "type", name->text());
    }
    return liberties;
}

FaultMap decode_map(Value& object) {
    FieldReader fields(object, "maps");
    FaultMap map;
    fields.take("tensor", map.tensor);
    fields.take("elements_per_column", map.elements_per_column);
    fields.take("rows_per_line", map.rows_per_line);
    fields.take("rows", map.rows);
    return map;
}

Verdict decode_verdict(FieldReader& fields) {
    Verdict verdict;
    std::string status;
    std::string reason;
    fields.require("status", status);
    fields.take("reason", reason);
    verdict.status = known_word(parse_status(status), "status", status);
    // A later release may know more reasons. The detail still tells the story.
    verdict.reason = parse_reason(reason).value_or(Reason::none);
    fields.take("detail", verdict.detail);
    fields.take("tensor", verdict.tensor);
    fields.take("omitted_checks", verdict.omitted_checks);
    if (Value* tensors = fields.find("tensors", Value::Kind::mapping)) {
        for (auto& [name, object] : tensors->entries()) {
            FieldReader placement_fields(object, "tensors");
            TensorPlacement& placement = verdict.tensors.emplace_back();
            placement.name = name;
            placement_fields.take("strides", placement.strides);
            placement_fields.take("offset", placement.offset);
            placement_fields.take("format", placement.format);
        }
    }
    if (Value* liberties = fields.find("liberties", Value::Kind::mapping)) {
        verdict.liberties = decode_liberties(*liberties);
    }
    if (Value* accuracy = fields.find("accuracy", Value::Kind::mapping)) {
        FieldReader(*accuracy, "accuracy").take_figures(accuracy_figures, verdict.accuracy.emplace());
    }
    if (Value* maps = fields.find("maps", Value::Kind::list)) {
        for (Value& map : maps->list()) {
            verdict.maps.push_back(decode_map(map));
        }
    }
    return verdict;
}

WholeModel decode_whole_model(FieldReader& fields) {
    WholeModel model;
    fields.take("placement", model.placement);
    fields.take("buffer_bytes", model.buffer_bytes);
    fields.take("live_bytes", model.live_bytes);
    fields.take("weight_bytes", model.weight_bytes);
    fields.take("first_wrong", model.first_wrong);
    std::vector<Value> transfers;
    fields.take("transfers", transfers);
    for (Value& object : transfers) {
        FieldReader transfer_fields(object, "transfers");
        Transfer& transfer = model.transfers.emplace_back();
        transfer_fields.take("tensor", transfer.tensor);
        transfer_fields.take("from", transfer.from);
        transfer_fields.take("to", transfer.to);
        transfer_fields.take("bytes", transfer.bytes);
        transfer_fields.take("median_ns", transfer.median_ns);
    }
    return model;
}

TargetRecord decode_target(Value& object) {
    FieldReader fields(object, "devices");
    TargetRecord target;
    fields.take("backend", target.backend);
    fields.take("device", target.device);
    fields.take("driver", target.driver);
    fields.take("kind", target.kind);
    fields.take("selector", target.selector);
    fields.take("library_version", target.library_version);
    fields.take("fingerprint", target.fingerprint);
    fields.take("named_as", target.named_as);
    std::string role;
    fields.take("role", role);
    using Role = TargetRecord::Role;
    target.role = role == "baseline" ? Role::baseline : role == "candidate" ? Role::candidate : Role::none;
    return target;
}

/// Release 0.1 did not store which backends were named or which was the baseline, but its command tells.
void infer_names_and_roles(RunRecord& run) {
    const bool any_named = run.command.find(" --backend") != std::string::npos;
    const Value* typed = run.settings.find("baseline");
    const std::string baseline = typed != nullptr && typed->is(Value::Kind::text) ? typed->text() : "";
    std::set<std::string> devices_with_baseline;
    for (auto target = run.targets.rbegin(); target != run.targets.rend(); ++target) {
        target->named_as = any_named ? target->backend : "";
        // Of a backend and its copy, the later one is the baseline.
        if (!baseline.empty() && (target->selector + ':').starts_with(baseline + ':') &&
            devices_with_baseline.insert(target->device).second) {
            target->role = TargetRecord::Role::baseline;
        }
    }
    for (TargetRecord& target : run.targets) {
        if (!devices_with_baseline.empty() && target.role == TargetRecord::Role::none) {
            target.role = TargetRecord::Role::candidate;
        }
    }
}

}  // namespace

RunRecord decode_run(Value line) {
    FieldReader fields(line, "the line");
    int64_t format = 0;
    fields.require("format", format);
    if (format != results_format) {
        throw InputError(fmt::format("it has format {}, and this release reads format {}", format, results_format));
    }
    RunRecord run;
    std::string cache;
    fields.take("version", run.version);
    fields.take("build_type", run.build_type);
    fields.take("command", run.command);
    fields.take("started", run.started);
    fields.take("seed", run.seed);
    fields.take("threads", run.threads);
    fields.take("cache", cache);
    fields.take("machine", run.machine);
    fields.take("warnings", run.warnings);
    fields.take("defaults", run.defaults);
    fields.take("sweep_hash", run.sweep_hash);
    fields.take("settings", run.settings);
    fields.take("known_failures", run.known_failures);
    run.cache = cache == "cold" ? CacheState::cold : CacheState::warm;
    if (Value* devices = fields.find("devices", Value::Kind::list)) {
        for (Value& device : devices->list()) {
            run.targets.push_back(decode_target(device));
        }
    }
    if (std::all_of(run.targets.begin(), run.targets.end(), [](const TargetRecord& target) {
            return target.fingerprint.empty() && target.named_as.empty() && target.role == TargetRecord::Role::none;
        })) {
        infer_names_and_roles(run);
    }
    if (Value* shard = fields.find("shard", Value::Kind::mapping)) {
        FieldReader shard_fields(*shard, "shard");
        shard_fields.require("index", run.shard_index);
        shard_fields.require("count", run.shard_count);
        if (run.shard_index < 1 || run.shard_index > run.shard_count) {
            throw InputError(fmt::format("there is no shard {} of {}", run.shard_index, run.shard_count));
        }
    }
    return run;
}

CaseRecord decode_case(Value line) {
    FieldReader fields(line, "the line");
    CaseRecord record;
    fields.require("id", record.id);
    fields.require("case", record.mapping);
    fields.require("backend", record.backend);
    fields.take("name", record.name);
    fields.take("count", record.count);
    fields.take("title", record.title);
    fields.take("device", record.device);
    fields.take("impl", record.impl);
    fields.take("tuning", record.tuning);
    fields.take("repro", record.repro);
    fields.take("shrunk", record.shrunk);
    record.verdict = decode_verdict(fields);
    if (Value* time = fields.find("time", Value::Kind::mapping)) {
        record.time = decode_timing(*time);
    }
    if (fields.find("nodes", Value::Kind::list) != nullptr) {
        fields.take("nodes", record.nodes.emplace());
    }
    fields.take("under_test", record.under_test);
    if (const Value* type = fields.find("type", Value::Kind::text); type != nullptr && type->is_word("model")) {
        record.model = decode_whole_model(fields);
    }
    if (record.title.empty()) {
        record.title = record.mapping.to_yaml();
    }
    return record;
}

}  // namespace aclbench
