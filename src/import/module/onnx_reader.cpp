// The only user of ONNX and protobuf: turns a model into plain data, and asks the library about one node at a time.

#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/status.h"
#include "import/onnx_model.h"
#include "import/onnx_types.h"

namespace aclbench {
namespace {

bool is_standard(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

template <class Numbers>
std::vector<double> as_doubles(const Numbers& numbers) {
    return {numbers.begin(), numbers.end()};
}

std::vector<double> stored_values(const onnx::TensorProto& stored, DType dtype) {
    std::string bytes = stored.raw_data();
    for (const int32_t bits : stored.int32_data()) {  // Holds the bits of every narrower type too.
        bytes.append(reinterpret_cast<const char*>(&bits), std::min<size_t>(item_size(dtype), sizeof bits));
    }
    if (bytes.empty()) {
        return stored.data_type() == onnx_f32   ? as_doubles(stored.float_data())
               : stored.data_type() == onnx_f64 ? as_doubles(stored.double_data())
                                                : as_doubles(stored.int64_data());
    }
    std::vector<double> values(bytes.size() / item_size(dtype));
    decode(dtype, reinterpret_cast<const std::byte*>(bytes.data()), std::ssize(values), values.data());
    return values;
}

OnnxTensor constant_of(const onnx::TensorProto& stored) {
    OnnxTensor tensor{
        .type = stored.data_type(), .shape = Dims(stored.dims().begin(), stored.dims().end()), .constant = true};
    const std::optional<DType> dtype = tensor.type == onnx_bool ? DType::u8 : dtype_of_onnx(tensor.type);
    if (const std::optional<int64_t> count = small_count(*tensor.shape); count && dtype) {
        if (std::vector<double> values = stored_values(stored, *dtype); std::ssize(values) == *count) {
            tensor.values = std::move(values);
        }
    }
    return tensor;
}

/// A Constant node has its value in one of several attributes.
OnnxTensor constant_of(const onnx::AttributeProto& value) {
    const auto listed = [](int type, const auto& numbers) {
        return OnnxTensor{type, Dims{numbers.size()}, as_doubles(numbers), true};
    };
    return value.has_t()             ? constant_of(value.t())
           : value.has_i()           ? OnnxTensor{onnx_s64, Dims{}, {{static_cast<double>(value.i())}}, true}
           : value.has_f()           ? OnnxTensor{onnx_f32, Dims{}, {{value.f()}}, true}
           : value.floats_size() > 0 ? listed(onnx_f32, value.floats())
                                     : listed(onnx_s64, value.ints());
}

Value attribute_value(const onnx::AttributeProto& attribute) {
    switch (attribute.type()) {
        case onnx::AttributeProto::INT:
            return attribute.i();
        case onnx::AttributeProto::FLOAT:
            return static_cast<double>(attribute.f());
        case onnx::AttributeProto::STRING:
            return attribute.s();
        case onnx::AttributeProto::INTS:
            return Dims(attribute.ints().begin(), attribute.ints().end());
        case onnx::AttributeProto::TENSOR: {
            const OnnxTensor tensor = constant_of(attribute.t());
            return tensor.values && tensor.values->size() == 1 ? Value(tensor.values->front()) : Value();
        }
        default:
            return {};
    }
}

OnnxDeclaration declaration_of(const onnx::ValueInfoProto& info) {
    const onnx::TypeProto::Tensor& type = info.type().tensor_type();
    OnnxDeclaration declaration{info.name(), type.elem_type(), {}};
    if (type.has_shape()) {
        Value::List& extents = declaration.extents.emplace();
        for (const onnx::TensorShapeProto::Dimension& axis : type.shape().dim()) {
            // Some exporters write -1 for an open extent, and some write "?".
            const bool named = !axis.dim_param().empty() && axis.dim_param() != "?";
            extents.push_back(axis.has_dim_value() && axis.dim_value() >= 0 ? Value(axis.dim_value())
                              : named                                       ? Value(axis.dim_param())
                                                                            : Value());
        }
    }
    return declaration;
}

void add_input(onnx::GraphProto& graph, const std::string& name, const OnnxTensor& tensor) {
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(tensor.type);
    onnx::TensorShapeProto& shape = *type.mutable_shape();
    for (const int64_t extent : *tensor.shape) {
        shape.add_dim()->set_dim_value(extent);
    }
    const std::optional<DType> dtype = dtype_of_onnx(tensor.type);
    if (!tensor.values || !dtype) {
        return;
    }
    onnx::TensorProto& stored = *graph.add_initializer();
    stored.set_name(name);
    stored.set_data_type(tensor.type);
    stored.mutable_dims()->Add(tensor.shape->begin(), tensor.shape->end());
    if (tensor.type == onnx_s64) {
        for (const double value : *tensor.values) {
            stored.add_int64_data(as_integer(value));
        }
    } else if (!tensor.values->empty()) {
        std::string& bytes = *stored.mutable_raw_data();
        bytes.resize(tensor.values->size() * item_size(*dtype));
        encode(*dtype, tensor.values->data(), std::ssize(*tensor.values), reinterpret_cast<std::byte*>(bytes.data()));
    }
}

class ParsedModel final : public OnnxModel {
public:
    explicit ParsedModel(const onnx::ModelProto& model) {
        for (const onnx::OperatorSetIdProto& imported : model.opset_import()) {
            opset = is_standard(imported.domain()) ? imported.version() : opset;
        }
        opset = std::clamp<int64_t>(opset, 1, 1000);
        const onnx::GraphProto& graph = model.graph();
        for (const onnx::TensorProto& stored : graph.initializer()) {
            constants[stored.name()] = constant_of(stored);
        }
        for (const onnx::SparseTensorProto& sparse : graph.sparse_initializer()) {
            constants[sparse.values().name()] = {
                sparse.values().data_type(), Dims(sparse.dims().begin(), sparse.dims().end()), {}, true};
        }
        for (const onnx::ValueInfoProto& info : graph.input()) {
            if (!constants.contains(info.name())) {
                inputs.push_back(declaration_of(info));
            }
        }
        for (const auto* infos : {&graph.value_info(), &graph.output()}) {
            std::transform(infos->begin(), infos->end(), std::back_inserter(declared), declaration_of);
        }
        for (const onnx::NodeProto& node : graph.node()) {
            add_node(node, model, 0);
        }
    }

    std::vector<OnnxTensor> infer(size_t index, const std::vector<OnnxTensor>& given) const override {
        onnx::ModelProto model;
        model.set_ir_version(onnx::IR_VERSION);
        model.add_opset_import()->set_version(opset);
        onnx::GraphProto& graph = *model.mutable_graph();
        onnx::NodeProto& node = *graph.add_node() = protos_[index];
        const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(nodes[index].type, static_cast<int>(opset));
        if (schema == nullptr || nodes[index].has_subgraph) {
            return {};
        }
        node.clear_domain();
        for (int input = 0; input < node.input_size(); ++input) {
            if (!node.input(input).empty()) {
                node.set_input(input, fmt::format("in{}", input));
                add_input(graph, node.input(input), given[input]);
            }
        }
        for (int output = 0; output < node.output_size(); ++output) {
            node.set_output(output, std::to_string(output));
        }
        try {
            // A model may be newer than the library, which would pass over an input or attribute that it lacks.
            schema->Verify(node);
            onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), {false, 1, false});
        } catch (const std::exception&) {
            return {};
        }
        std::vector<OnnxTensor> outputs(node.output_size());
        for (const onnx::ValueInfoProto& info : graph.value_info()) {
            const OnnxDeclaration found = declaration_of(info);
            outputs.at(std::stoul(found.name)) = {found.type, shape_of(found, {})};
        }
        return outputs;
    }

private:
    void add_node(const onnx::NodeProto& node, const onnx::ModelProto& model, int depth) {
        constexpr int most_depth = 64;
        constexpr int most_nodes = 500'000;
        require(depth <= most_depth, "its functions call each other more than {} deep, which is the limit", most_depth);
        require(++visited_ <= most_nodes, "it has more than {} nodes, which is the limit", most_nodes);
        for (const onnx::FunctionProto& function : model.functions()) {
            if (function.name() == node.op_type() && function.domain() == node.domain()) {
                const std::string scope = fmt::format("{}#{}/", function.name(), visited_);
                for (const onnx::NodeProto& inner : function.node()) {
                    add_node(inlined(inner, function, node, scope), model, depth + 1);
                }
                return;
            }
        }
        const std::string type = is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
        if (type == "Constant" && node.output_size() == 1 && node.attribute_size() == 1) {
            constants[node.output(0)] = constant_of(node.attribute(0));
            return;
        }
        OnnxNode plain{type,
                       node.name(),
                       {node.input().begin(), node.input().end()},
                       {node.output().begin(), node.output().end()}};
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            plain.attributes.set(attribute.name(), attribute_value(attribute));
            plain.has_subgraph |= attribute.has_g() || attribute.graphs_size() > 0;
        }
        nodes.push_back(std::move(plain));
        protos_.push_back(node);
    }

    /// A node of a function's body, with the tensors and attributes of the call.
    static onnx::NodeProto inlined(const onnx::NodeProto& inner, const onnx::FunctionProto& function,
                                   const onnx::NodeProto& call, const std::string& scope) {
        const auto rename = [&](std::string& name) {
            const auto input = std::find(function.input().begin(), function.input().end(), name);
            const auto output = std::find(function.output().begin(), function.output().end(), name);
            if (input != function.input().end()) {
                const auto index = static_cast<int>(input - function.input().begin());
                name = index < call.input_size() ? call.input(index) : "";
            } else if (const auto index = static_cast<int>(output - function.output().begin());
                       output != function.output().end() && index < call.output_size() && !call.output(index).empty()) {
                name = call.output(index);
            } else if (!name.empty()) {
                name = scope + name;
            }
        };
        onnx::NodeProto node = inner;
        std::for_each(node.mutable_input()->begin(), node.mutable_input()->end(), rename);
        std::for_each(node.mutable_output()->begin(), node.mutable_output()->end(), rename);
        node.clear_attribute();
        for (const onnx::AttributeProto& attribute : inner.attribute()) {
            if (attribute.ref_attr_name().empty()) {
                *node.add_attribute() = attribute;
                continue;
            }
            for (const onnx::AttributeProto& passed : call.attribute()) {
                if (passed.name() == attribute.ref_attr_name()) {
                    (*node.add_attribute() = passed).set_name(attribute.name());
                }
            }
        }
        return node;
    }

    std::vector<onnx::NodeProto> protos_;
    int visited_ = 0;
};

std::unique_ptr<OnnxModel> read_model(const std::string& path) {
    try {
        std::ifstream file(path, std::ios::binary);
        require(file.is_open(), "cannot read it: {}", std::strerror(errno));
        onnx::ModelProto model;
        require(model.ParseFromIstream(&file) && model.has_graph(),
                "this is not an ONNX model; it may be cut short, or a Git LFS pointer");
        return std::make_unique<ParsedModel>(model);
    } catch (const Refusal& refusal) {
        throw InputError(fmt::format("{}: {}", path, refusal.what()));
    }
}

}  // namespace
}  // namespace aclbench

const aclbench::OnnxModule* aclbench_onnx_module() {
    static const aclbench::OnnxModule module{aclbench::read_model};
    return &module;
}
