// libFuzzer's entry point for each parser; ACLBENCH_FUZZ names the one to drive. A parser may refuse its input with an
// InputError. Any other exception, and any report of a sanitizer, is a finding.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>

#include "expression/expression.h"
#include "import/imported_sweep.h"
#include "op/schema.h"
#include "ops/catalogue.h"
#include "report/run_report.h"
#include "sweep/case_stream.h"
#include "sweep/grid.h"
#include "sweep/resolve.h"
#include "tensor/npy.h"

namespace aclbench {
namespace {

std::string scratch_file(const std::string& name, const std::string& bytes) {
    std::remove(name.c_str());  // Some file systems write an overwritten file to disk at once.
    std::ofstream(name, std::ios::binary) << bytes;
    return name;
}

SweepSelection selection_of(const std::string& text) {
    SweepSelection selection;
    selection.cases = {text};
    return selection;
}

/// What the program prints as a sweep, it must read.
std::vector<Case> read_back(const std::string& text) {
    try {
        CaseStream stream(selection_of(text), built_in_catalogue());
        return {stream.next().value()};
    } catch (const InputError& error) {
        throw std::logic_error(fmt::format("{} is refused: {}", text, error.what()));
    }
}

void fuzz_sweep(const std::string& text) {
    constexpr int64_t most_cells = 8;  // More would only repeat the same code.
    int64_t cells = 0;
    for (const Grid& grid : read_grids(selection_of(text), built_in_catalogue())) {
        cells += grid.size();
    }
    if (cells > most_cells) {
        return;
    }
    CaseStream stream(selection_of(text), built_in_catalogue());
    while (const std::optional<Case> made = stream.next()) {
        const std::string line = made->mapping.to_yaml();
        if (read_back(line)[0].id != made->id) {
            throw std::logic_error(line + " reads back as another case");
        }
        if (made->validity.ok()) {
            problem_title(*made->op, made->problem);
            made->op->flops(made->problem);
            made->problem.bytes();
        }
    }
}

void fuzz_expression(const std::string& text) {
    using expression::Expression;
    static const Case sample = read_back("{op: conv2d, shape: 1x4x9x8, out_channels: 6, kernel: 3, padding: auto}")[0];
    static const expression::Variables variables(*sample.op);
    const DeviceInfo device;
    const Value tuning;
    const expression::Scope scope{sample.problem, device, tuning};
    YamlNode node;
    node.kind = YamlNode::Kind::scalar;
    node.text = text;
    static_cast<void>(verdict_of([&] {
        if (text.find('$') != std::string::npos) {
            expression::Template(node, variables).expand(scope);
        } else {
            Expression(node, variables, static_cast<Expression::Use>(text.size() % 4)).spelled(scope);
        }
    }));
}

void fuzz_npy(const std::string& bytes) {
    const DType dtype = all_dtypes()[bytes.size() % all_dtypes().size()];
    const TensorDesc tensor = TensorDesc::dense("src", Role::input, dtype, {2, 3 * item_length(dtype)});
    if (std::ssize(read_npy(scratch_file("input.npy", bytes), tensor)) != tensor.dense_bytes()) {
        throw std::logic_error("the elements do not fill the tensor");
    }
}

void fuzz_descriptors(const std::string& text) {
    if (const ImportedSweep sweep = import_benchdnn(scratch_file("shapes", text), built_in_catalogue());
        !sweep.empty()) {
        read_back(sweep.to_yaml("shapes"));
    }
}

void fuzz_results(const std::string& text) {
    scratch_file("results.jsonl", text);
    write_run_files(".");
}

}  // namespace
}  // namespace aclbench

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace aclbench;
    static const std::map<std::string, void (*)(const std::string&)> parsers{
        {"sweep", fuzz_sweep},     {"expression", fuzz_expression},   {"npy", fuzz_npy},
        {"results", fuzz_results}, {"descriptors", fuzz_descriptors},
    };
    static const char* const chosen = std::getenv("ACLBENCH_FUZZ");
    try {
        parsers.at(chosen != nullptr ? chosen : "sweep")({data, data + size});
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}
