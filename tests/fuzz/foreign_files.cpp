// The formats of other projects.

#include <algorithm>
#include <filesystem>

#include "base/json.h"
#include "graph/passes.h"
#include "import/imported_sweep.h"
#include "import/model_import.h"
#include "import/workload_import.h"
#include "ops/catalogue.h"
#include "ops/fusion/choose_layouts.h"
#include "ops/fusion/fuse.h"
#include "parsers.h"
#include "tensor/npy.h"
#include "user/definition.h"
#include "user/edge_keys.h"
#include "user/load.h"
#include "user/reference_process.h"

namespace aclbench::fuzz {
namespace {

void expect_read_back(const ImportedSweep& imported) {
    if (!imported.empty()) {
        read_back(imported.to_yaml("input"));
    }
}

/// The program refuses a model that does not fit in memory, and libFuzzer's limit is lower.
bool is_small(const Graph& graph) {
    for (TensorId id = 0; id < graph.tensor_count(); ++id) {
        if (graph.tensor(id).count() > 1 << 14) {
            return false;
        }
    }
    return true;
}

DType dtype_for(const std::string& input) {
    return all_dtypes()[input.size() % all_dtypes().size()];
}

}  // namespace

void model(const std::string& input) {
    const std::string path = scratch_file("model.onnx", input);
    expect_read_back(import_onnx(path, {}, built_in_catalogue()));
    Graph graph = import_model({.path = path, .random_weights = true}, built_in_catalogue());
    graph.tidy();
    if (!is_small(graph)) {
        return;
    }
    Rewriter rewriter(graph);
    fuse(rewriter);
    choose_layouts(rewriter);
    fold_constants(graph);
    for (const Node& node : graph.nodes()) {
        graph.case_of(node);
        for (const TensorId id : node.inputs) {
            if (!graph.producer_of(id) && std::ssize(*graph.evaluate(id)) != graph.tensor(id).bytes()) {
                throw std::logic_error("the items do not fill the tensor");
            }
        }
    }
}

/// The parts are a model and the values of `--dim`.
void dimensions(const std::string& input) {
    const std::vector<std::string> parts = parts_of(input, 2);
    expect_read_back(
        import_onnx(scratch_file("model.onnx", parts[0]), {parts.begin() + 1, parts.end()}, built_in_catalogue()));
}

void onnx_tensor(const std::string& input) {
    const std::string path = scratch_file("tensor.pb", input);
    for (const DType dtype : all_dtypes()) {
        const GraphTensor tensor{"x", dtype, {2, 3 * item_length(dtype)}};
        try {
            if (std::ssize(read_tensor_file(path, tensor)) != tensor.bytes()) {
                throw std::logic_error("the items do not fill the tensor");
            }
        } catch (const InputError&) {
            continue;
        }
    }
}

void npy(const std::string& input) {
    const DType dtype = dtype_for(input);
    const TensorDesc tensor = TensorDesc::dense("src", Role::input, dtype, {2, 3 * item_length(dtype)});
    const std::string path = scratch_file("input.npy", input);
    npy_shape(path, dtype);
    if (std::ssize(read_npy(path, tensor)) != tensor.dense_bytes()) {
        throw std::logic_error("the elements do not fill the tensor");
    }
}

void descriptors(const std::string& input) {
    expect_read_back(import_benchdnn(scratch_file("shapes", input), built_in_catalogue()));
}

void definition(const std::string& input) {
    Value given = parse_json(input);
    require(given.is(Value::Kind::mapping), "it is no mapping");
    given.set("reference", "def run(*inputs): pass");  // No fuzzed code may run.
    // Python reads each path only once.
    static int count = 0;
    std::filesystem::remove(fmt::format("definition{}.json", count));
    const std::string path =
        std::filesystem::absolute(scratch_file(fmt::format("definition{}.json", ++count), to_json(given)));
    const Value reserved = Value::mapping({{"keys", Value::List{"op", "dtype"}}, {"operators", Value::List{"norm"}}});
    const user::Definition read(ask_reference(
        {Value::mapping({{"task", "describe"}, {"path", path}, {"function", ""}, {"reserved", reserved}})}));
    const Value smallest = user::smallest_keys(read);
    read.parameters(smallest);
    read.sizes(smallest);
}

/// The parts are the workloads and a safetensors file.
void workloads(const std::string& input) {
    static const std::string definition_file = scratch_file("scaled.json", R"({
        "name": "scaled", "axes": {"rows": {"type": "var"}, "n": {"type": "const", "value": 3}},
        "inputs": {"x": {"shape": ["rows", "n"], "dtype": "float32"}, "scale": {"shape": null, "dtype": "float32"}},
        "outputs": {"y": {"shape": ["rows", "n"], "dtype": "float32"}},
        "reference": "def run(x, scale): return x * scale"})");
    try {
        reserve_names({}, {});
        load_operator(definition_file, "");
    } catch (const InputError& error) {
        throw std::logic_error(fmt::format("no workload can be read: {}", error.what()));
    }
    const std::vector<std::string> parts = parts_of(input, 2);
    scratch_file("blob.safetensors", parts[1]);
    expect_read_back(import_workloads(scratch_file("scaled.jsonl", parts[0]), definition_file, built_in_catalogue()));
}

}  // namespace aclbench::fuzz
