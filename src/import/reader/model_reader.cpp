// Walks a file's nodes in order, into its functions and the branches that are taken.

#include "import/reader/model_reader.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "import/onnx/element_types.h"
#include "import/reader/model_inputs.h"
#include "import/reader/node_order.h"
#include "import/reader/other_shapes.h"
#include "import/reader/seeded_data.h"
#include "import/reader/stored_tensor.h"

namespace aclbench {
namespace {

/// What a name stands for. With neither member, it is an optional input that is left out.
struct Binding {
    std::optional<TensorId> id = {};
    /// Why there is no tensor.
    std::string lost = {};
    bool is_undefined = false;
};

/// The model's graph, a branch, or one call of a function.
struct Scope {
    int64_t opset = 0;
    /// Goes before the names of its nodes and tensors.
    std::string prefix = {};
    int depth = 0;
    /// A branch sees the names around it.
    const Scope* outer = nullptr;
    /// Those of the call, and the function's defaults.
    std::map<std::string, FileAttribute> attributes = {};
    std::map<std::string, Binding> names = {};

    Binding find(const std::string& name) const {
        for (const Scope* scope = this; scope != nullptr && !name.empty(); scope = scope->outer) {
            if (const auto found = scope->names.find(name); found != scope->names.end()) {
                return found->second;
            }
        }
        return name.empty() ? Binding{} : Binding{{}, fmt::format("nothing makes the tensor '{}'", name), true};
    }

    /// The node's attributes, with references to those of the call replaced.
    std::map<std::string, FileAttribute> attributes_of(const FileNode& node) const {
        std::map<std::string, FileAttribute> given;
        for (const FileAttribute& attribute : node.attributes) {
            if (attribute.reference.empty()) {
                given[attribute.name] = attribute;
            } else if (const auto passed = attributes.find(attribute.reference); passed != attributes.end()) {
                given[attribute.name] = passed->second;
            }
        }
        return given;
    }
};

Binding lost_at(const std::string& place) {
    return {{}, "shapes are unknown after " + place};
}

class ModelWalk {
public:
    ModelWalk(const OnnxFile& file, const ModelRequest& request, const ModelInputs& bound, const Catalogue& catalogue,
              ReadPurpose purpose, SeededData& seeded)
        : file_(file),
          request_(request),
          bound_(bound),
          runs_(purpose == ReadPurpose::run),
          seeded_(seeded),
          read_{Graph(catalogue)},
          other_shapes_(file.graph, bound.symbols) {}

    ReadModel walk() {
        read_.remarks = bound_.remarks;
        Scope scope{file_.opset};
        for (const ModelInput& input : bound_.inputs) {
            scope.names[input.declared.name] = add_input(input);
        }
        const std::vector<Binding> outputs = visit_graph(file_.graph, scope);
        for (size_t index = 0; index < outputs.size(); ++index) {
            if (const std::optional<TensorId> id = outputs[index].id) {
                const TensorId named = graph().reshaped(*id, graph().tensor(*id).shape);
                graph().set_name(named, file_.graph.outputs[index].name);
                graph().add_output(named);
            }
        }
        return std::move(read_);
    }

private:
    Graph& graph() { return read_.graph; }

    Binding look_up(const Scope& scope, const std::string& name) const {
        Binding binding = scope.find(name);
        require(!runs_ || !binding.is_undefined, "{}", binding.lost);
        return binding;
    }

    bool knows_type(int64_t type) {
        if (!dtype_from_onnx(type)) {
            read_.unknown_types.insert(onnx_type_name(type));
        }
        return dtype_from_onnx(type).has_value();
    }

    void require_room(const std::string& name, TensorId id) {
        static const int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
        const GraphTensor& tensor = graph().tensor(id);
        const double bytes = static_cast<double>(tensor.count()) * static_cast<double>(item_size(tensor.dtype));
        require(!runs_ || bytes <= static_cast<double>(memory),
                "the tensor '{}' needs {}, but this machine has {} of memory", name, format_bytes(bytes),
                format_bytes(static_cast<double>(memory)));
    }

    Binding add_input(const ModelInput& input) {
        const FileDeclaration& declared = input.declared;
        if (!declared.container.empty()) {
            read_.unknown_types.insert(declared.container);
        }
        if (!declared.container.empty() || !knows_type(declared.type)) {
            return {{}, "sweeps have no such element type"};
        }
        if (!input.shape) {
            require(!runs_, "its input '{}' has no shape; give --input {}", declared.name,
                    shell_quote(declared.name + "=FILE.npy"));
            return lost_at("the input " + declared.name);
        }
        const GraphTensor tensor{declared.name, required_dtype(declared.type), *input.shape};
        const TensorId id =
            input.file.empty()
                ? seeded_.add(graph(), tensor.name, tensor.dtype, tensor.shape, GraphTensor::Origin::input)
                : graph().add_input(tensor.name, tensor.dtype, tensor.shape,
                                    [tensor, path = input.file] { return read_tensor_file(path, tensor); });
        require_room(tensor.name, id);
        return {id};
    }

    Binding add_stored(const std::shared_ptr<const FileTensor>& stored, const std::string& name) {
        if (!knows_type(stored->type)) {
            return {{}, "sweeps have no such element type"};
        }
        std::function<Items()> load;
        const Status readable = verdict_of([&] {
            const bool absent = is_absent(*stored, request_.path);
            require(!absent || request_.random_weights,
                    "its weights are in '{}', which does not exist; put that file beside it, or give --random-weights",
                    stored->location);
            load = absent ? nullptr : loader_of(stored, request_.path);
        });
        if (runs_ && !readable.ok()) {
            throw InputError(fmt::format("{}: {}", request_.path, readable.reason()));
        }
        const DType dtype = required_dtype(stored->type);
        const TensorId id = load ? graph().add_constant(name, dtype, stored->shape, load)
                                 : seeded_.add(graph(), name, dtype, stored->shape, GraphTensor::Origin::constant);
        require_room(name, id);
        return {id};
    }

    std::vector<Binding> visit_graph(const FileGraph& body, Scope& scope) {
        require_within_limits(visited_, scope.depth);
        for (const auto& stored : body.initializers) {
            if (!scope.names.contains(stored->name)) {
                scope.names[stored->name] = add_stored(stored, scope.prefix + stored->name);
            }
        }
        for (const FileNode* node : nodes_in_order(body)) {
            visit_node(*node, scope);
        }
        std::vector<Binding> outputs;
        outputs.reserve(body.outputs.size());
        for (const FileDeclaration& output : body.outputs) {
            outputs.push_back(look_up(scope, output.name));
        }
        return outputs;
    }

    void visit_node(const FileNode& node, Scope& scope) {
        ++visited_;
        std::vector<Binding> inputs;
        inputs.reserve(node.inputs.size());
        for (const std::string& name : node.inputs) {
            inputs.push_back(look_up(scope, name));
        }
        const auto function = file_.functions.find({node.type, node.overload});
        const std::vector<Binding> outputs = function != file_.functions.end()
                                                 ? call_function(node, function->second, inputs, scope)
                                             : node.type == "If" ? take_branch(node, inputs, scope)
                                                                 : translate(node, inputs, scope);
        require(outputs.size() >= node.outputs.size(), "its node '{}' has too many outputs", label_of(node));
        for (size_t index = 0; index < node.outputs.size(); ++index) {
            if (!node.outputs[index].empty()) {
                scope.names[node.outputs[index]] = outputs[index];
            }
            if (const std::optional<TensorId> id = outputs[index].id; id && scope.depth == 0) {
                other_shapes_.compare(node.outputs[index], graph().tensor(*id).shape);
            }
        }
    }

    std::vector<Binding> call_function(const FileNode& node, const FileFunction& function,
                                       const std::vector<Binding>& inputs, const Scope& scope) {
        require(inputs.size() <= function.body.inputs.size(), "its node '{}' has too many inputs", label_of(node));
        Scope inner{function.opset > 0 ? function.opset : scope.opset, scope.prefix + label_of(node) + "/",
                    scope.depth + 1, nullptr, scope.attributes_of(node)};
        for (const FileAttribute& fallback : function.defaults) {
            inner.attributes.emplace(fallback.name, fallback);
        }
        for (size_t index = 0; index < function.body.inputs.size(); ++index) {
            inner.names[function.body.inputs[index].name] = index < inputs.size() ? inputs[index] : Binding{};
        }
        return visit_graph(function.body, inner);
    }

    /// The graph is for one set of inputs, so a condition that follows from them and the constants is decided here.
    std::vector<Binding> take_branch(const FileNode& node, const std::vector<Binding>& inputs, const Scope& scope) {
        NodeOutcome outcome = start_outcome(node, inputs, scope);
        std::shared_ptr<const FileGraph> branch;
        if (outcome.refusal.empty()) {
            outcome.refusal =
                verdict_of([&] {
                    const Step step(graph(), start_call(node, outcome.source, inputs, scope));
                    branch = scope.attributes_of(node)[step.input_number(0) != 0 ? "then_branch" : "else_branch"].graph;
                    require(branch != nullptr, "it lacks a branch");
                }).reason();
        }
        if (!branch) {
            return refuse(node, inputs, scope, outcome);
        }
        Scope inner{scope.opset, scope.prefix, scope.depth + 1, &scope, scope.attributes};
        return visit_graph(*branch, inner);
    }

    NodeOutcome start_outcome(const FileNode& node, const std::vector<Binding>& inputs, const Scope& scope) {
        NodeOutcome outcome{{scope.prefix + label_of(node), node.type, visited_}};
        for (const Binding& input : inputs) {
            outcome.refusal = outcome.refusal.empty() ? input.lost : outcome.refusal;
        }
        outcome.follows_another = !outcome.refusal.empty();
        return outcome;
    }

    OnnxCall start_call(const FileNode& node, const SourceNode& source, const std::vector<Binding>& inputs,
                        const Scope& scope) const {
        OnnxCall call{
            .source = source, .type = node.type, .opset = scope.opset, .wanted = {}, .has_input_values = runs_};
        std::ranges::transform(inputs, std::back_inserter(call.inputs), &Binding::id);
        std::ranges::transform(node.outputs, std::back_inserter(call.wanted),
                               [](const std::string& name) { return !name.empty(); });
        return call;
    }

    /// Leaves the node out. For `import`, each output whose shape is still known becomes a tensor without values.
    std::vector<Binding> refuse(const FileNode& node, const std::vector<Binding>& inputs, const Scope& scope,
                                NodeOutcome outcome, const std::vector<ShapedType>& inferred = {}) {
        const auto lost = std::ranges::find_if(inputs, [](const Binding& input) { return !input.lost.empty(); });
        std::vector<Binding> outputs(node.outputs.size(), lost != inputs.end() ? *lost : lost_at(node.type));
        outcome.varies =
            inputs.empty() || lost != inputs.end() ||
            std::ranges::any_of(node.attributes, [](const auto& one) { return one.graph != nullptr; }) ||
            std::ranges::any_of(inputs, [&](const auto& one) { return one.id && graph().tensor(*one.id).varies; });
        for (size_t index = 0; index < outputs.size() && !runs_; ++index) {
            const std::string name = scope.prefix + node.outputs[index];
            if (const auto type = index < inferred.size() ? inferred[index] : other_shapes_.declared(name)) {
                outputs[index] = {
                    seeded_.add(graph(), name, type->dtype, type->shape,
                                outcome.varies ? GraphTensor::Origin::input : GraphTensor::Origin::constant)};
            }
        }
        read_.outcomes.push_back(std::move(outcome));
        return outputs;
    }

    std::vector<Binding> translate(const FileNode& node, const std::vector<Binding>& inputs, const Scope& scope) {
        NodeOutcome outcome = start_outcome(node, inputs, scope);
        const bool has_inputs = outcome.refusal.empty();
        OnnxCall call = start_call(node, outcome.source, inputs, scope);
        bool has_subgraph = false;
        for (const auto& [name, attribute] : scope.attributes_of(node)) {
            const Binding stored = attribute.tensor ? add_stored(attribute.tensor, outcome.source.name) : Binding{};
            const bool names_type = (name == "to" || name.ends_with("dtype")) && attribute.value != Value(0) &&
                                    attribute.value.is(Value::Kind::integer);
            if (!stored.lost.empty() || (names_type && !knows_type(attribute.value.integer()))) {
                outcome.refusal = "sweeps have no such element type";
                outcome.follows_another = true;
            }
            call.attributes.set(name, stored.id ? Value::mapping({{"tensor", *stored.id}}) : attribute.value);
            has_subgraph = has_subgraph || attribute.graph;
        }
        if (!onnx_translations().contains(node.type)) {
            read_.unknown_operators.insert(node.type);
            outcome.refusal = has_subgraph ? "the nodes inside it are not read" : "there is no such operator";
            outcome.follows_another = true;
        }
        std::vector<Binding> outputs;
        if (outcome.refusal.empty()) {
            outcome.begin = graph().nodes().size();
            outcome.refusal = verdict_of([&] { outputs = run_translation(node, call, scope); }).reason();
            outcome.end = graph().nodes().size();
        }
        if (!outcome.refusal.empty()) {
            return refuse(
                node, inputs, scope, outcome,
                has_inputs && !runs_ ? OtherShapes::inferred(graph(), node, call) : std::vector<ShapedType>());
        }
        outcome.varies = std::ranges::any_of(
            outputs, [&](const Binding& made) { return made.id && graph().tensor(*made.id).varies; });
        read_.outcomes.push_back(outcome);
        return outputs;
    }

    std::vector<Binding> run_translation(const FileNode& node, const OnnxCall& call, const Scope& scope) {
        seeded_.note_uses(graph(), call);
        std::vector<Binding> outputs;
        Step step(graph(), call);
        for (const std::optional<TensorId> id : step.translate()) {
            if (id) {
                const std::string name = scope.prefix + node.outputs[outputs.size()];
                require_room(name, *id);
                for (const TensorId named : {*id, graph().storage_of(*id)}) {
                    graph().set_name(named, graph().tensor(named).name.empty() ? name : graph().tensor(named).name);
                }
                seeded_.note_result(graph(), call, *id);
            }
            outputs.push_back({id});
        }
        std::ranges::copy(step.remarks(), std::back_inserter(read_.remarks));
        return outputs;
    }

    const OnnxFile& file_;
    const ModelRequest& request_;
    const ModelInputs& bound_;
    bool runs_;
    SeededData& seeded_;
    ReadModel read_;
    OtherShapes other_shapes_;
    size_t visited_ = 0;
};

}  // namespace

ReadModel read_model(const ModelRequest& request, const Catalogue& catalogue, ReadPurpose purpose) {
    try {
        const OnnxFile file = onnx_reader().read_model(request.path);
        require_within_limits(file);
        const ModelInputs bound = bind_model_inputs(file.graph, request);
        SeededData seeded(request.seed, purpose == ReadPurpose::list_cases);
        ReadModel read = ModelWalk(file, request, bound, catalogue, purpose, seeded).walk();
        if (purpose == ReadPurpose::list_cases || seeded.empty()) {
            return read;
        }
        seeded.settle();
        return ModelWalk(file, request, bound, catalogue, purpose, seeded).walk();
    } catch (const Refusal& refusal) {
        throw InputError(fmt::format("{}: {}", request.path, refusal.what()));
    }
}

}  // namespace aclbench
