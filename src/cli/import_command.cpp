#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "base/text.h"
#include "cli/command.h"
#include "import/imported_sweep.h"
#include "import/workload_import.h"
#include "ops/catalogue.h"

namespace aclbench {
namespace {

struct ImportOptions {
    std::string file;
    std::string definition;
    std::vector<std::string> dimensions;
};

int import_file(const ImportOptions& options) {
    if (options.file.ends_with(".yaml") || options.file.ends_with(".yml")) {
        throw InputError(fmt::format("{}: a sweep needs no import; give it to run or list", options.file));
    }
    const bool has_workloads = lowercase(options.file).ends_with(".jsonl");
    if (!has_workloads && (!options.definition.empty() || lowercase(options.file).ends_with(".json"))) {
        throw InputError("a definition needs no import; give it to --op, and its workloads in a .jsonl file to import");
    }
    const bool onnx = !has_workloads && looks_like_onnx(options.file);
    if (!onnx && !options.dimensions.empty()) {
        throw InputError("--dim is for ONNX models; to change a shape list's batch, give run --set batch=N");
    }
    const ImportedSweep sweep = has_workloads ? import_workloads(options.file, options.definition, built_in_catalogue())
                                : onnx        ? import_onnx(options.file, options.dimensions, built_in_catalogue())
                                              : import_benchdnn(options.file, built_in_catalogue());
    const std::string source = std::filesystem::path(options.file).filename();
    fmt::print(stderr, "{}\n", join(sweep.summary(source), "\n"));
    if (sweep.empty()) {
        throw InputError(fmt::format("{}: nothing in it can be a case", options.file));
    }
    fmt::print("{}", sweep.to_yaml(source));
    return exit_ok;
}

}  // namespace

void add_import_command(CLI::App& program) {
    Command command(
        program, "import", "Turn a model or a list of shapes into a sweep, and print it",
        {"aclbench import model.onnx --dim batch=8 --dim sequence=128 > model.yaml",
         "aclbench import shapes_resnet_50 > resnet.yaml", "aclbench import workload.jsonl > workload.yaml"});
    const auto options = std::make_shared<ImportOptions>();
    command.text("file", "FILE", options->file,
                 "An ONNX model, a benchdnn shape list, or the workloads of FlashInfer-Bench or SOL-ExecBench");
    command.required("file");
    command.texts("--dim", "NAME=N", options->dimensions, "Set a dynamic dimension, such as batch=8. Repeatable");
    command.text("--op", "FILE", options->definition,
                 "The definition.json of the workloads (default: the one beside them)");
    command.on_run([options] { return import_file(*options); });
}

}  // namespace aclbench
