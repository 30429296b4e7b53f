#include <algorithm>
#include <filesystem>

#include "base/console.h"
#include "base/text.h"
#include "cli/check_options.h"
#include "cli/recorded_run.h"
#include "cli/timing_options.h"
#include "device/host/processors.h"
#include "import/model_import.h"
#include "measure/machine.h"
#include "model/model_run.h"
#include "ops/catalogue.h"
#include "ops/fusion/choose_layouts.h"
#include "ops/fusion/fuse.h"
#include "sweep/key_reader.h"
#include "sweep/keys.h"
#include "worker/interruption.h"

namespace aclbench {
namespace {

struct ModelOptions {
    ModelRequest request;
    CheckOptions check;
    TimingOptions timing;
    std::vector<std::string> fallbacks;
    std::vector<std::string> assignments;
    std::vector<std::string> inputs;
    std::vector<std::string> expected;
    std::vector<std::string> overrides;
    std::string tolerance;
    std::string outputs_folder;
    std::string tuning;
    int64_t seed = 0;
    bool no_fuse = false;
    bool no_time = false;
};

/// A model's file with the files of one inference.
struct DataSetFiles {
    std::string name;
    ModelRequest request;
    std::vector<NamedFile> expected = {};
};

std::vector<NamedFile> named_files(const std::string& option, const std::vector<std::string>& typed) {
    std::vector<NamedFile> files;
    for (const std::string& assignment : typed) {
        const size_t equals = assignment.find('=');
        if (equals == std::string::npos || equals == 0) {
            throw InputError(fmt::format("{} takes NAME=FILE.npy, but this is '{}'", option, assignment));
        }
        files.push_back({assignment.substr(0, equals), assignment.substr(equals + 1)});
    }
    return files;
}

std::vector<NamedFile> numbered_files(const std::filesystem::path& folder, const char* stem) {
    std::vector<NamedFile> files;
    for (std::string path; std::filesystem::exists(path = folder / fmt::format("{}_{}.pb", stem, files.size()));) {
        files.push_back({"", path});
    }
    return files;
}

std::vector<DataSetFiles> data_sets_of(const ModelOptions& options) {
    namespace fs = std::filesystem;
    const fs::path path = fs::absolute(options.request.path).lexically_normal();
    DataSetFiles given{(path.has_filename() ? path : path.parent_path()).filename(), options.request,
                       named_files("--expect", options.expected)};
    given.request.inputs = named_files("--input", options.inputs);
    given.request.seed = static_cast<uint64_t>(options.seed);
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
        return {given};
    }
    given.request.path = fs::path(options.request.path) / "model.onnx";
    std::vector<fs::path> folders;
    for (const fs::directory_entry& entry : fs::directory_iterator(options.request.path)) {
        if (entry.is_directory() && entry.path().filename().string().starts_with("test_data_set_")) {
            folders.push_back(entry.path());
        }
    }
    if (folders.empty() || !given.request.inputs.empty()) {
        return {given};  // The folder's answers are for its own inputs.
    }
    std::ranges::sort(folders);
    std::vector<DataSetFiles> sets;
    for (const fs::path& folder : folders) {
        DataSetFiles& set = sets.emplace_back(given);
        set.name += folders.size() > 1 ? "/" + folder.filename().string() : "";
        set.request.inputs = numbered_files(folder, "input");
        set.expected = given.expected.empty() ? numbered_files(folder, "output") : given.expected;
    }
    return sets;
}

ModelJob job_of(const DataSetFiles& files) {
    ModelJob job{files.name, import_model(files.request, built_in_catalogue())};
    std::vector<std::string> names;
    names.reserve(job.graph.outputs().size());
    for (const TensorId output : job.graph.outputs()) {
        names.push_back(job.graph.tensor(output).name);
    }
    for (size_t place = 0; place < files.expected.size(); ++place) {
        const NamedFile& file = files.expected[place];
        const size_t index = file.name.empty() ? place : std::ranges::find(names, file.name) - names.begin();
        if (index >= names.size()) {
            throw InputError(fmt::format("{}: the model has no output {}; {}", file.path,
                                         file.name.empty() ? std::to_string(place) : file.name,
                                         suggestion(file.name, names)));
        }
        job.expected[index] = {file.path, read_tensor_file(file.path, job.graph.tensor(job.graph.outputs()[index]))};
    }
    return job;
}

std::optional<Tolerance> read_tolerance(const std::string& typed) {
    if (typed.empty()) {
        return std::nullopt;
    }
    const std::vector<YamlNode> nodes = parse_yaml(typed, "--tolerance");
    const Operator& any = *built_in_catalogue().entries.front().op;
    const std::optional<Choices> values =
        nodes.size() == 1 ? std::optional(KeyReader{any}.read(*find_key(any, "tolerance"), nodes[0])) : std::nullopt;
    if (!values || values->size() != 1) {
        throw InputError(fmt::format("--tolerance takes one {{abs: A, rel: R}}, but this is '{}'", typed));
    }
    return Tolerance{values->at(0).at("abs").real(), values->at(0).at("rel").real()};
}

/// The indices of a backend's targets, which are appended if they are new. Empty if it cannot be used.
std::vector<size_t> add_backend(const std::string& typed, const char* consequence, std::vector<Target>& targets) {
    Discovery discovery = discover({parse_backend(typed)}, false);
    for (const UnusableBackend& unusable : discovery.unusable) {
        print_message(fmt::format("{} cannot be used{}: {}", unusable.selector, consequence, unusable.reason));
    }
    std::vector<size_t> indices;
    indices.reserve(discovery.targets.size());
    for (Target& target : discovery.targets) {
        indices.push_back(find_or_add_target(targets, std::move(target)));
    }
    return indices;
}

/// False if a backend that `--assign` names cannot be used.
bool add_placement_rules(const ModelOptions& options, const Graph& graph, std::vector<Target>& targets,
                         PlacementRules& rules) {
    for (const std::string& typed : options.assignments) {
        // A pattern may hold an equals sign, as in a lookahead.
        const size_t equals = typed.rfind('=');
        if (equals == std::string::npos) {
            throw InputError(fmt::format("--assign takes REGEX=BACKEND, such as Conv=opencl, but this is '{}'", typed));
        }
        const AssignRule& rule =
            rules.assignments.emplace_back(typed.substr(0, equals), add_backend(typed.substr(equals + 1), "", targets));
        if (rule.targets().empty()) {
            return false;
        }
        if (std::ranges::none_of(graph.nodes(), [&](const Node& node) { return rule.matches(node); })) {
            throw InputError(fmt::format("--assign '{}' matches the name or the type of no node", rule.pattern()));
        }
    }
    for (const std::string& typed : options.fallbacks) {
        std::ranges::copy(add_backend(typed, ", and is passed over", targets), std::back_inserter(rules.fallbacks));
    }
    return true;
}

RunRecord describe_model_run(const ModelOptions& options, const std::vector<Target>& targets,
                             const ModelSettings& settings) {
    RunRecord header = options.check.describe_run(targets, settings.checks);
    for (size_t target = settings.columns; target < targets.size(); ++target) {
        header.targets[target].named_as.clear();  // A fallback that gets no node is no reason for doubt.
    }
    header.settings.set("timed", settings.checks.will_time).set("model", true).set("fused", !options.no_fuse);
    header.machine = describe_machine();
    if (settings.checks.will_time) {
        options.timing.describe(targets, header);
        TimingOptions::describe_roles({targets.begin(), targets.begin() + static_cast<ptrdiff_t>(settings.columns)},
                                      settings.baseline, header);
    }
    return header;
}

int run_model(const ModelOptions& options) {
    options.timing.require_sense(!options.no_time);
    require_settable(options.overrides);
    if (options.check.impl == "all") {
        throw InputError(
            "--impl all: a model runs one implementation of each node; name it, or sweep the model's "
            "layers with `aclbench import`");
    }
    ModelSettings settings;
    settings.tolerance = read_tolerance(options.tolerance);
    const auto tuning = options.tuning.empty() ? nullptr : std::make_unique<AppliedTuning>(options.tuning);
    const std::vector<DataSetFiles> sets = data_sets_of(options);
    ModelJob job = job_of(sets.front());
    job.outputs_folder = options.outputs_folder;

    CheckOptions named = options.check;
    named.backends = named.backends.empty() ? std::vector<std::string>{"cpu"} : named.backends;
    if (!options.no_time) {
        keep_to_one_kind_of_core();
    }
    std::vector<Target> targets = named.find_targets();
    const std::optional<Baseline> baseline =
        targets.empty() ? std::nullopt : options.timing.find_baseline(named, targets);
    settings.columns = targets.size();
    if (!baseline || !add_placement_rules(options, job.graph, targets, settings.rules)) {
        return exit_no_verdict;
    }
    settings.baseline = *baseline;
    settings.rules.overrides = options.overrides;
    settings.rules.tuner = tuner_of(tuning.get(), targets, settings.checks);
    if (!options.no_fuse) {
        settings.passes = [](Rewriter& rewriter) {
            fuse(rewriter);
            choose_layouts(rewriter);
        };
    }
    Recorder recorder = options.check.make_recorder(targets, options.seed);
    settings.folder = options.check.choose_folder();
    settings.checks = options.check.settings(options.seed, settings.folder);
    settings.checks.will_time = !options.no_time;
    settings.timing = options.timing.settings();
    const RunRecord header = describe_model_run(options, targets, settings);
    ModelRecorder model_recorder(targets, recorder, header.command);

    // A model that cannot be placed leaves no results behind, so the command can be repeated with the same --out.
    std::optional<ModelRun> run(std::in_place, targets, settings, job);
    stop_gently_on_signals();
    ResultsWriter writer = ResultsWriter::start(settings.folder, header);
    const RunEnding ending = run_and_report(settings.folder, writer, recorder, [&] {
        for (size_t set = 0; set < sets.size(); ++set) {
            if (set > 0) {
                job = job_of(sets[set]);
                job.is_timed = false;
                run.emplace(targets, settings, job);
            }
            run.value().run(model_recorder, writer);
        }
    });
    return ending.status;
}

}  // namespace

void add_model_command(CLI::App& program) {
    static ModelOptions options;
    Command command(program, "model", "Run an ONNX model, and check and time each layer",
                    {"aclbench model resnet50.onnx --threads 1",
                     "aclbench model bert.onnx --dim sequence=128 --backend my-matmul.yaml --fallback cpu",
                     "aclbench model unet.onnx --assign 'Conv=opencl:gpu' --save-outputs outputs"});
    command.text("model", "MODEL", options.request.path,
                 "An .onnx file, or a folder with model.onnx and test_data_set_* as in ONNX's own tests");
    command.required("model");
    options.check.declare_targets(command, "cpu");
    command.texts("--fallback", "B", options.fallbacks,
                  "Run on B the nodes that the backend refuses. Repeatable: the first that accepts a node runs it");
    command.texts("--assign", "REGEX=B", options.assignments,
                  "Run on B the nodes whose name or type matches. Repeatable");
    command.text("--tuning", "FILE", options.tuning, "Use the parameters in a file that `tune` wrote");
    command.heading("The model");
    command.texts("--input", "NAME=FILE", options.inputs,
                  "Read an input from a .npy file. Repeatable (default: random values)");
    command.texts("--dim", "NAME=N", options.request.dimensions,
                  "Set a dynamic dimension, such as batch=8. Repeatable");
    command.flag("--random-weights", options.request.random_weights,
                 "Use random values for weights whose external data file is missing");
    command.texts("--expect", "NAME=FILE", options.expected,
                  "Fail unless an output matches this .npy file. Repeatable");
    command.text("--tolerance", "YAML", options.tolerance,
                 "The error that --expect allows (default: '{abs: 1e-4, rel: 1e-3}', and more for narrow types)");
    command.text("--save-outputs", "DIR", options.outputs_folder,
                 "Save the first backend's outputs there, as 0.npy, 1.npy and so on");
    command.flag("--no-fuse", options.no_fuse, "Do not fuse nodes or change layouts");
    command.texts("--set", "KEY=YAML", options.overrides, "Set a key in every node, such as padding=edge. Repeatable");
    command.integer("--seed", 0, INT64_MAX, options.seed,
                    "The seed of random inputs, weights and padding (default: 0)");
    options.check.declare_results(command);
    options.timing.declare_duration(command);
    options.timing.declare_comparison(command);
    command.flag("--no-time", options.no_time, "Check the model without timing it");
    command.on_run([] { return run_model(options); });
}

}  // namespace aclbench
