#include <algorithm>
#include <chrono>

#include "base/console.h"
#include "base/text.h"
#include "base/visible_text.h"
#include "cli/check_options.h"
#include "hunt/accepted_operators.h"
#include "hunt/found_file.h"
#include "hunt/hunt.h"
#include "hunt/symptoms.h"
#include "measure/machine.h"
#include "op/user_operator.h"
#include "ops/catalogue.h"
#include "report/output_file.h"
#include "report/run_report.h"
#include "report/wording.h"
#include "sweep/keys.h"
#include "tune/tuning_file.h"
#include "worker/interruption.h"

namespace aclbench {
namespace {

constexpr int64_t default_hunted_cases = 1000;

struct HuntOptions {
    CheckOptions check;
    std::vector<std::string> ops;
    std::vector<std::string> pins;
    int64_t cases = 0;
    double budget_seconds = 0;
    int64_t seed = 0;
    bool sparse = false;
    bool tunings = false;
};

Operators hunted_operators(const std::vector<std::string>& names) {
    const Catalogue& catalogue = built_in_catalogue();
    Operators ops;
    for (const std::string& name : names) {
        if (lowercase(name) == "all") {
            return operators_of(catalogue);
        }
        if (const Operator* op = &operator_named(name); std::count(ops.begin(), ops.end(), op) == 0) {
            ops.push_back(op);
        }
    }
    return ops.empty() ? operators_of(catalogue) : ops;
}

/// As in a sweep, `--set` applies to each operator that has the key, and some operator must.
std::vector<PinnedKeys> pins_for(const Operators& ops, const std::vector<std::string>& assignments) {
    std::vector<std::vector<std::string>> own(ops.size());
    for (const std::string& assignment : assignments) {
        const YamlNode key = parse_assignment(assignment).keys[0];
        expect_key(key, ops, {});
        for (size_t index = 0; index < ops.size(); ++index) {
            if (find_key(*ops[index], key.text) != nullptr) {
                own[index].push_back(assignment);
            }
        }
    }
    std::vector<PinnedKeys> pins;
    pins.reserve(ops.size());
    for (size_t index = 0; index < ops.size(); ++index) {
        pins.emplace_back(own[index], *ops[index]);
    }
    return pins;
}

std::vector<HuntTarget> find_hunt_targets(const HuntOptions& options, const Operators& ops,
                                          const std::vector<PinnedKeys>& pins, const std::vector<Target>& targets) {
    const std::string& impl = options.check.impl;
    std::vector<HuntTarget> hunt_targets;
    for (size_t target = 0; target < targets.size(); ++target) {
        for (size_t op = 0; op < ops.size(); ++op) {
            const std::vector<std::string> names = targets[target].implementations_of(ops[op]->name);
            if (std::any_of(names.begin(), names.end(), [&](const std::string& name) {
                    return impl.empty() || impl == "all" || names_impl(impl, name);
                })) {
                hunt_targets.push_back({built_in_catalogue(), *ops[op], targets[target], target, pins[op]});
            } else if (!options.ops.empty()) {
                print_message(fmt::format("{} has no {}{}", targets[target].name, ops[op]->name,
                                          names.empty() ? "" : " named " + impl));
            }
        }
    }
    return hunt_targets;
}

CaseRecord describe_fault(const Fault& fault, const Recorder& recorder) {
    CaseRecord record = recorder.record_of(fault.smallest.failed, fault.smallest.outcome);
    record.verdict.detail += "; " + plural(fault.failures, "hunted case") + " failed this way";
    if (fault.impls.size() > 1) {
        record.verdict.detail += ", on " + join(std::vector(fault.impls.begin(), fault.impls.end()));
    }
    if (fault.smallest.earlier) {
        record.repro =
            recorder.run_command(fmt::format("--impl {} --jobs 1 --case {} --case {}", shell_quote(record.impl),
                                             shell_quote(with_operator_file(fault.smallest.earlier->mapping).to_yaml()),
                                             shell_quote(with_operator_file(record.mapping).to_yaml())));
    }
    return record;
}

/// Describes those of `found` that are only differences on special values, and returns the others.
std::vector<Fault> set_differences_apart(const std::vector<Fault>& found, const Recorder& recorder,
                                         const RunRecord& run, Document& differences) {
    std::vector<Fault> faults;
    for (const Fault& fault : found) {
        if (CaseRecord record = describe_fault(fault, recorder); is_difference(record, run)) {
            differences.emplace_back(
                describe_result({.record = record, .standing = Standing::difference, .backend_label = record.backend}));
        } else {
            faults.push_back(fault);
        }
    }
    return faults;
}

/// Adds each smallest case to `cases`, and returns the number of distinct faults.
int64_t print_faults(const std::vector<Fault>& faults, const Recorder& recorder, std::vector<FoundCase>& cases) {
    const auto add = [&](const Fault& fault) -> const CaseRecord& {
        const std::optional<Case>& earlier = fault.smallest.earlier;
        cases.push_back({describe_fault(fault, recorder), earlier ? earlier->mapping : Value()});
        return cases.back().record;
    };
    int64_t distinct = 0;
    for (const Fault& fault : faults) {
        if (cause_of(fault, faults) != &fault) {
            continue;
        }
        ++distinct;
        print_document({describe_failure(add(fault))});
        for (const Fault& symptom : faults) {
            if (&symptom != &fault && cause_of(symptom, faults) == &fault) {
                const CaseRecord& record = add(symptom);
                fmt::print("  it also shows as {}: {}\n",
                           record.verdict.reason == Reason::none ? status_name(record.verdict.status)
                                                                 : reason_name(record.verdict.reason),
                           visible_text(record.title));
            }
        }
        fmt::print("\n");
    }
    return distinct;
}

/// A sweep cannot hold the parameters that a fault needs. Returns whether any does.
bool save_tunings(const std::vector<Fault>& faults, const Target& target, int threads, const std::string& path) {
    bool any = false;
    for (const Fault& fault : faults) {
        const Case& failed = fault.smallest.failed;
        const Variant& variant = fault.smallest.outcome.variant;
        if (!variant.tuning.entries().empty()) {
            update_tuning(path, [&](Tuning& tuning) {
                tuning[TuningKey::of(target, failed, threads)][variant.impl] = {.parameters = variant.tuning,
                                                                                .case_line = failed.mapping.to_yaml()};
            });
            any = true;
        }
    }
    return any;
}

int hunt_for_faults(const HuntOptions& options) {
    options.check.limit_references();
    hunted_operators(options.ops);  // Backends must know of users' operators, and may name more of them.
    const std::vector<Target> targets = options.check.find_targets();
    const Operators ops = hunted_operators(options.ops);
    const std::vector<PinnedKeys> pins = pins_for(ops, options.pins);
    std::vector<HuntTarget> hunt_targets = find_hunt_targets(options, ops, pins, targets);
    if (hunt_targets.empty()) {
        if (options.ops.empty() && !targets.empty()) {
            print_message("there is nothing to hunt; another harness's solution needs its problem's file in --op");
        }
        return exit_no_verdict;
    }
    Recorder recorder = options.check.make_recorder(targets, 0);
    const std::string folder = options.check.choose_folder();
    const CheckSettings settings = options.check.settings(0, folder);
    if (options.ops.empty()) {
        hunt_targets = without_refused_operators(hunt_targets, targets, settings, static_cast<uint64_t>(options.seed));
    }
    RunRecord header = options.check.describe_run(targets, settings);
    header.seed = options.seed;
    header.machine = describe_machine();
    header.sweep_hash = fmt::format("{:016x}", hash_bytes(header.command));
    header.settings.set("timed", false).set("hunt", true).set("values_pinned", pins.front().pins("values"));
    stop_gently_on_signals();
    ResultsWriter writer = ResultsWriter::start(folder, header);

    const int64_t cases = options.cases == 0 && options.budget_seconds == 0 ? default_hunted_cases : options.cases;
    const auto start = std::chrono::steady_clock::now();
    const std::string found_path = folder + "/found.yaml";
    const std::string tuning_path = folder + "/found-tuning.yaml";
    bool needs_tuning = false;
    std::vector<FoundCase> faults;
    Document differences;
    int64_t distinct = 0;
    for (size_t index = 0; index < hunt_targets.size() && stop_signal() == 0; ++index) {
        const std::chrono::duration<double> used = std::chrono::steady_clock::now() - start;
        const double share = std::max(options.budget_seconds - used.count(), 1e-3) / (hunt_targets.size() - index);
        // Each tuning of a built-in kernel is a program to compile, which only those who change them want to wait for.
        const bool tunings = options.tunings || hunt_targets[index].target.spec.kind != BackendSpec::Kind::opencl;
        Hunt hunt(hunt_targets[index],
                  {cases, options.budget_seconds > 0 ? share : 0, static_cast<uint64_t>(options.seed), options.sparse,
                   tunings},
                  settings, recorder, writer);
        // A lost device or Ctrl-C must not take along what was found before it.
        std::exception_ptr error;
        try {
            hunt.run(targets);
        } catch (const Interrupted&) {
            fmt::print(stderr, "\naclbench: interrupted\n");
        } catch (const InputError&) {
            error = std::current_exception();
        }
        const std::vector<Fault> found = set_differences_apart(hunt.faults(), recorder, header, differences);
        distinct += print_faults(found, recorder, faults);
        if (!faults.empty()) {
            write_whole_file(found_path, found_sweep(faults));
            needs_tuning |= save_tunings(found, hunt_targets[index].target, settings.threads, tuning_path);
        }
        if (error) {
            write_run_files_after_error(folder);
            std::rethrow_exception(error);
        }
        fmt::print("{}\n", hunt.summary());
        std::fflush(stdout);
    }
    if (stop_signal() == 0) {
        writer.finish();
    }
    const ReportedRun reported = write_run_files(folder);
    for (const std::string& sentence : recorder.near_misses()) {
        print_message(sentence);
    }
    if (!differences.empty()) {
        differences.insert(differences.begin(),
                           Heading{"Differences on special values; --set values=special makes them faults"});
        print_document(differences);
        fmt::print("\n");
    }
    if (!faults.empty()) {
        fmt::print("{}, shrunk to the cases in {}\n", plural(distinct, "distinct fault"), found_path);
        const bool in_order = std::ranges::any_of(faults, [](const FoundCase& one) { return one.needs_earlier(); });
        fmt::print("To run them: {}\n",
                   recorder.run_command(shell_quote(found_path) + (in_order ? " --jobs 1" : "") +
                                        (settings.impl.empty() ? "" : " --impl " + shell_quote(settings.impl)) +
                                        (needs_tuning ? " --tuning " + shell_quote(tuning_path) : "")));
    } else if (reported.conclusion.word == Conclusion::Word::ok) {
        fmt::print("No fault found\n");
    }
    Document ending(reported.caveats.begin(), reported.caveats.end());
    ending.emplace_back(reported.conclusion.headline);
    // A failure may have been taken for a repeat of a difference. The run's summary then shows it.
    print_document(faults.empty() && reported.conclusion.word == Conclusion::Word::failed ? reported.summary : ending);
    fmt::print("Report: {}/report.html\n", folder);
    return stop_signal() != 0 ? 128 + stop_signal() : reported.conclusion.status;
}

}  // namespace

void add_hunt_command(CLI::App& program) {
    static HuntOptions options;
    Command command(program, "hunt", "Generate edge cases for a kernel, and shrink those that fail",
                    {"aclbench hunt --op conv2d --backend my-conv.yaml --cases 500",
                     "aclbench hunt --op permute --backend cpu --impl all --budget 30s --set dtype=f16",
                     "aclbench hunt --backend my-kernel.yaml --oclgrind --cases 100"});
    command.heading("Cases");
    command.texts("--op", "OP", options.ops,
                  "The operator to hunt, or a file that defines one. Repeatable (default: all that the backend has)");
    command.integer("--cases", 1, 1'000'000'000, options.cases,
                    "The number of cases for each operator and device (default: 1000, or no limit with --budget)");
    command.seconds("--budget", options.budget_seconds, "Stop generating cases after this long, such as 30s or 5m");
    command.texts("--set", "KEY=YAML", options.pins,
                  "Restrict a key to a value, a list or a range, such as dtype=f16 or k=1..64. Repeatable");
    command.integer("--seed", 0, INT64_MAX, options.seed, "Another seed gives other cases (default: 0)");
    command.flag("--sparse", options.sparse, "Try strides that overflow 32 bits four times as often");
    command.flag(
        "--tunings", options.tunings,
        "Also vary the tunable parameters of the built-in OpenCL kernels. Those of your own kernels always vary");
    options.check.declare_targets(command);
    options.check.declare_checks(command);
    command.on_run([] { return hunt_for_faults(options); });
}

}  // namespace aclbench
