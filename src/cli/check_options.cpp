#include "cli/check_options.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <set>

#include "backend/fingerprint.h"
#include "base/console.h"
#include "base/parallel.h"
#include "base/text.h"
#include "ops/catalogue.h"
#include "sweep/keys.h"
#include "user/load.h"
#include "user/reference_process.h"
#include "worker/interruption.h"

namespace aclbench {
namespace {

std::string utc_now(const char* format) {
    const std::time_t now = std::time(nullptr);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), format, std::gmtime(&now))};
}

void require_some_target_has(const std::string& impl, const std::vector<Target>& targets) {
    std::vector<std::string> names{"all"};
    for (const Target& target : targets) {
        for (const Implementations& entry : target.implementations) {
            if (impl == "all" && std::set(entry.names.begin(), entry.names.end()).size() < entry.names.size()) {
                throw InputError(
                    fmt::format("--impl all: {} lists one implementation of {} twice, so their results "
                                "could not be told apart",
                                target.name, entry.op));
            }
            std::copy_if(
                entry.names.begin(), entry.names.end(), std::back_inserter(names),
                [&](const std::string& name) { return std::find(names.begin(), names.end(), name) == names.end(); });
        }
    }
    if (std::none_of(names.begin(), names.end(), [&](const std::string& name) { return names_impl(impl, name); })) {
        throw InputError(fmt::format("--impl {}: no chosen backend has it; {}", impl, suggestion(impl, names)));
    }
}

}  // namespace

const Operator& operator_named(const std::string& typed) {
    if (names_operator_file(typed)) {
        return load_operator(typed, "");
    }
    const CatalogueEntry* entry = built_in_catalogue().find(lowercase(typed));
    if (entry == nullptr) {
        throw InputError(fmt::format("--op {}: no such operator; {}", typed, built_in_catalogue().advice_on(typed)));
    }
    return *entry->op;
}

void CheckOptions::declare_targets(Command& command, const std::string& default_backends) {
    command.heading("Backends");
    command.texts("--backend", "B", backends,
                  "The kernels to run: cpu, opencl, torch, a library such as onednn, or the path of your manifest, "
                  "plugin or Python file. Add :N, :gpu or :NAME to pick a device. Repeatable (default: " +
                      default_backends + ")");
    command.text("--impl", "NAME|all", impl,
                 "Run this implementation. With all, a sweep or a hunt runs each that accepts a case (default: the "
                 "backend's choice)");
    command.integer("--threads", 1, 1024, threads, "The threads of a CPU kernel (default: one for each core)");
    command.seconds("--timeout", timeout_seconds,
                    "The time limit for one call of a kernel (default: 10s, and more for a large case)");
}

void CheckOptions::declare_results(Command& command) {
    command.heading("Results");
    command.text("--out", "DIR", out, "The folder for the results (default: a new folder under results/)");
    command.text("--known-failures", "FILE", known_failures, "Excuse the failures that this YAML file lists");
    command.flag("--dump", dump, "Save the tensors of each failing case as .npy files");
}

void CheckOptions::declare_checks(Command& command) {
    declare_results(command);
    command.heading("Checking");
    command.integer("--jobs", 1, 256, jobs, "Check this many cases in parallel (default: 1)");
    command.flag("--oclgrind", oclgrind,
                 "Run OpenCL kernels under Oclgrind, to find races and stray accesses. Nothing is timed");
    command.flag("--sanitize", sanitize,
                 "Run CUDA kernels under compute-sanitizer, to find races and stray accesses. Nothing is timed");
}

void CheckOptions::limit_references() const {
    set_reference_limits({timeout_seconds, [] {
                              if (stop_signal() != 0) {
                                  throw Interrupted();
                              }
                          }});
}

std::vector<Target> CheckOptions::find_targets() const {
    const bool named = !backends.empty();
    std::vector<BackendSpec> specs;
    for (const std::string& backend : named      ? backends
                                      : oclgrind ? std::vector<std::string>{"opencl"}
                                                 : std::vector<std::string>{"cpu", "opencl"}) {
        if (specs.emplace_back(parse_backend(backend)).kind == BackendSpec::Kind::cuda) {
            throw InputError(
                fmt::format("--backend {}: aclbench has no CUDA kernels of its own; name a manifest, a plugin or a "
                            "Python file, or take 'torch:cuda' or 'opencl:gpu'",
                            backend));
        }
    }
    Discovery discovery = discover(specs, oclgrind, sanitize);
    for (const UnusableBackend& unusable : discovery.unusable) {
        print_message(fmt::format("{} cannot be used{}: {}", unusable.selector, named ? "" : ", and is skipped",
                                  unusable.reason));
    }
    if (named && !discovery.unusable.empty()) {
        return {};
    }
    if (sanitize && std::ranges::none_of(discovery.targets, &Target::sanitized)) {
        throw InputError("--sanitize needs a backend that runs on CUDA; OpenCL kernels have --oclgrind");
    }
    if (!impl.empty() && !discovery.targets.empty()) {
        require_some_target_has(impl, discovery.targets);
    }
    return std::move(discovery.targets);
}

std::string CheckOptions::choose_folder() const {
    if (!out.empty()) {
        return out;
    }
    std::error_code error;
    std::filesystem::create_directories("results", error);
    const std::string stem = "results/" + utc_now("%Y%m%d-%H%M%S");
    std::string folder = stem;
    // Creating it is what claims it, against runs started in the same second.
    for (int attempt = 2; !std::filesystem::create_directory(folder, error) && !error; ++attempt) {
        folder = fmt::format("{}-{}", stem, attempt);
    }
    return folder;
}

CheckSettings CheckOptions::settings(uint64_t seed, const std::string& folder) const {
    return {seed,
            threads > 0 ? static_cast<int>(threads) : available_cores(),
            impl,
            timeout_seconds,
            dump ? folder + "/dump" : "",
            static_cast<int>(jobs)};
}

Recorder CheckOptions::make_recorder(const std::vector<Target>& targets, uint64_t seed,
                                     const std::string& rerun_options) const {
    std::string options = rerun_options;
    options += seed != 0 ? fmt::format(" --seed {}", seed) : "";
    options += threads > 0 ? fmt::format(" --threads {}", threads) : "";
    options += timeout_seconds > 0 ? fmt::format(" --timeout {}", timeout_seconds) : "";
    options += oclgrind ? " --oclgrind" : "";
    options += sanitize ? " --sanitize" : "";
    return {targets,
            {command_words().front(), options},
            known_failures.empty() ? std::vector<KnownFailure>()
                                   : read_known_failures(known_failures, built_in_catalogue())};
}

RunRecord CheckOptions::describe_run(const std::vector<Target>& targets, const CheckSettings& settings) const {
    RunRecord run;
    run.version = ACLBENCH_VERSION;
    run.build_type = ACLBENCH_BUILD_TYPE;
    std::vector<std::string> words = command_words();
    std::transform(words.begin(), words.end(), words.begin(), shell_quote);
    run.command = join(words, " ");
    run.started = utc_now("%Y-%m-%dT%H:%M:%SZ");
    run.seed = settings.seed;
    run.defaults = key_defaults(built_in_catalogue());
    run.threads = settings.threads;
    for (const Target& target : targets) {
        run.targets.push_back(target.record());
        run.targets.back().named_as = backends.empty() ? "" : target.spec.text();
    }
    run.known_failures = known_failures.empty() ? "none" : file_fingerprint(known_failures);
    run.settings.set("impl", impl).set("oclgrind", oclgrind);
    if (sanitize) {
        run.settings.set("sanitize", true);
    }
    for (const CatalogueEntry* entry : user_operators()) {
        run.settings.set("fingerprint of " + entry->op->name, entry->op->user->fingerprint);
    }
    return run;
}

}  // namespace aclbench
