#include "base/json.h"
#include "report/compare/comparison_output.h"

namespace aclbench {
namespace {

constexpr int comparison_format = 1;

void set_speed(Value& object, const SpeedChange& change) {
    object.set("verdict", speed_name(change.speed))
        .set("why", change.why)
        .set("undecided", change.undecided)
        .set("ratio", change.ratio)
        .set("machine_ratio", change.machine)
        .set("kernel_ratio_low", change.low)
        .set("kernel_ratio_high", change.high);
}

Value column_json(const TargetRecord& target) {
    Value column;
    column.set("backend", target.backend).set("device", target.device);
    return column;
}

Value case_json(RunComparison& comparison, const CaseChange& change) {
    Value object;
    const auto add_side = [&object](const char* name, ComparedRun& run, const ComparedRun::Entry* entry) {
        if (entry == nullptr) {
            return;
        }
        const CaseRecord record = run.record(*entry);
        Value side = column_json(run.targets()[entry->target]);
        side.set("impl", record.impl).set("status", status_name(record.verdict.status));
        if (record.time) {
            side.set("median_ns", record.time->median_ns);
        }
        if (const std::optional<Accuracy>& accuracy = record.verdict.accuracy) {
            side.set("max_abs", accuracy->max_abs).set("bound_used", accuracy->bound_used);
        }
        object.set("id", record.id).set("name", record.name).set("case", record.mapping).set(name, std::move(side));
    };
    add_side("base", comparison.base, change.base);
    add_side("new", comparison.next, change.next);
    if (change.time) {
        set_speed(object, *change.time);
    } else {
        object.set("verdict", change.added()            ? "added"
                              : change.missing()        ? "missing"
                              : change.status_changed() ? "status_changed"
                                                        : "untimed");
    }
    object.set("less_accurate", change.less_accurate()).set("regression", change.slower() || change.lost_pass());
    return object;
}

Value summary_json(const RunComparison& comparison) {
    const ChangeCounts& counts = comparison.counts;
    Value tally;
    tally.set("joined", counts.joined)
        .set("slower", counts.slower)
        .set("faster", counts.faster)
        .set("unchanged", counts.unchanged)
        .set("inconclusive", counts.inconclusive)
        .set("undecided", counts.undecided)
        .set("less_accurate", counts.less_accurate)
        .set("status_changed", counts.status_changed)
        .set("added", counts.added)
        .set("missing", counts.missing)
        .set("lost_passes", counts.lost_passes);
    Value::List columns;
    for (const ColumnChange& column : comparison.columns) {
        columns.emplace_back()
            .set("base", column_json(comparison.base.targets()[column.base_target]))
            .set("new", column_json(comparison.next.targets()[column.next_target]))
            .set("cases", column.cases);
        set_speed(columns.back(), column.mean);
    }
    const ExitStatus status = conclude(comparison.evaluate()).status;
    const char* gate = status == exit_ok ? "pass" : status == exit_failed ? "fail" : "undecided";
    Value summary;
    summary.set("type", "comparison")
        .set("format", comparison_format)
        .set("base", comparison.base.argument())
        .set("new", comparison.next.argument())
        .set("threshold", comparison.threshold)
        .set("gate", comparison.is_gate ? Value(gate) : Value())
        .set("geometric_mean", comparison.geometric_mean ? Value(*comparison.geometric_mean) : Value())
        .set("counts", std::move(tally))
        .set("columns", std::move(columns))
        .set("warnings", Value::List(comparison.warnings.begin(), comparison.warnings.end()));
    return summary;
}

}  // namespace

void write_comparison_json(RunComparison& comparison, const std::function<void(std::string_view)>& write) {
    std::string opening = to_json(summary_json(comparison));
    opening.back() = ',';
    write(opening + R"("cases":[)");
    const char* separator = "\n";
    for (const CaseChange& change : comparison.cases) {
        write(std::exchange(separator, ",\n") + to_json(case_json(comparison, change)));
    }
    write("\n]}\n");
}

}  // namespace aclbench
