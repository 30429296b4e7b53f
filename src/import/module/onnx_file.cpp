// The only user of protobuf and ONNX's schema: turns a file into plain data.

#include <fcntl.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>
#include <onnx/shape_inference/implementation.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstring>

#include "base/status.h"
#include "import/reader/file.h"

namespace aclbench {
namespace {

// These fields are newer than the schema of some distributions, so they are found by their numbers.
constexpr int node_overload_field = 8;
constexpr int function_defaults_field = 11;
constexpr int function_overload_field = 13;

constexpr const char* not_a_model = "this is not an ONNX model; it may be cut short, or a Git LFS pointer";

class MappedFile {
public:
    explicit MappedFile(const std::string& path) {
        struct stat status {};
        require(stat(path.c_str(), &status) == 0, "cannot read it: {}", std::strerror(errno));
        require(S_ISREG(status.st_mode), "it is not a regular file");
        require(status.st_size <= INT_MAX, "it is over protobuf's limit of 2 GiB; save its weights as external data");
        const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
        require(descriptor >= 0, "cannot read it: {}", std::strerror(errno));
        const size_t size = status.st_size;
        void* start = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
        const int error = errno;
        close(descriptor);
        require(start != MAP_FAILED, "cannot read it: {}", std::strerror(error));
        bytes_ = {static_cast<const char*>(start), size};
    }
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

    std::string_view bytes() const { return bytes_; }

private:
    std::string_view bytes_;
};

/// The contents of a message's fields of one number, without copying them. The other fields are merged into `rest`.
std::vector<std::string_view> split_field(std::string_view message, int number,
                                          google::protobuf::MessageLite* rest = nullptr) {
    using Wire = google::protobuf::internal::WireFormatLite;
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(message.data()),
                                                  static_cast<int>(message.size()));
    std::vector<std::string_view> found;
    std::string others;
    for (int start = 0; start < std::ssize(message); start = stream.CurrentPosition()) {
        const uint32_t tag = stream.ReadTag();
        if (tag == Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
            int length = 0;
            require(stream.ReadVarintSizeAsInt(&length) && stream.Skip(length), not_a_model);
            found.push_back(message.substr(stream.CurrentPosition() - length, length));
        } else {
            require(Wire::SkipField(&stream, tag), not_a_model);
            others += message.substr(start, stream.CurrentPosition() - start);
        }
    }
    require(rest == nullptr || rest->MergeFromString(others), not_a_model);
    return found;
}

std::string newer_text(const std::string& message, int number) {
    const std::vector<std::string_view> found = split_field(message, number);
    return found.empty() ? "" : std::string(found.back());
}

bool is_own_domain(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

std::string qualified_type(const std::string& domain, const std::string& type) {
    return is_own_domain(domain) ? type : domain + "." + type;
}

template <class Imports>
int64_t own_opset(const Imports& imports) {
    int64_t version = 0;
    for (const onnx::OperatorSetIdProto& imported : imports) {
        version = is_own_domain(imported.domain()) ? imported.version() : version;
    }
    return version;
}

template <class Number>
void take_typed_field(const google::protobuf::RepeatedField<Number>& field, FileTensor& tensor) {
    if (!field.empty()) {
        tensor.bytes.assign(reinterpret_cast<const char*>(field.data()), field.size() * sizeof(Number));
        tensor.width = sizeof(Number);
    }
}

int64_t byte_count(const onnx::StringStringEntryProto& entry, const std::string& tensor) {
    int64_t count = -1;
    const char* end = entry.value().data() + entry.value().size();
    const bool whole = std::from_chars(entry.value().data(), end, count).ptr == end;
    require(whole && count >= 0, "the external {} of the tensor '{}' is no number of bytes", entry.key(), tensor);
    return count;
}

FileTensor plain_tensor(const onnx::TensorProto& stored) {
    FileTensor tensor;
    tensor.name = stored.name();
    tensor.type = stored.data_type();
    tensor.shape.assign(stored.dims().begin(), stored.dims().end());
    require(!stored.has_segment(), "the tensor '{}' is stored in segments, which aclbench cannot read", tensor.name);
    if (stored.data_location() == onnx::TensorProto::EXTERNAL) {
        tensor.place = FileTensor::Place::external;
        for (const onnx::StringStringEntryProto& entry : stored.external_data()) {
            if (entry.key() == "location") {
                tensor.location = entry.value();
            } else if (entry.key() == "offset") {
                tensor.offset = byte_count(entry, tensor.name);
            } else if (entry.key() == "length") {
                tensor.length = byte_count(entry, tensor.name);
            }
        }
    } else if (!stored.raw_data().empty()) {
        tensor.bytes = stored.raw_data();
    } else {
        take_typed_field(stored.float_data(), tensor);
        take_typed_field(stored.int32_data(), tensor);
        take_typed_field(stored.int64_data(), tensor);
        take_typed_field(stored.double_data(), tensor);
        take_typed_field(stored.uint64_data(), tensor);
    }
    return tensor;
}

FileTensor plain_tensor(const onnx::SparseTensorProto& sparse) {
    FileTensor tensor;
    tensor.name = sparse.values().name();
    tensor.type = sparse.values().data_type();
    tensor.shape.assign(sparse.dims().begin(), sparse.dims().end());
    tensor.values = std::make_shared<FileTensor>(plain_tensor(sparse.values()));
    tensor.indices = std::make_shared<FileTensor>(plain_tensor(sparse.indices()));
    return tensor;
}

/// Leaves raw data in the file, so that reading a model takes neither the time nor the memory of its weights.
FileTensor lazy_tensor(std::string_view message, std::string_view file) {
    onnx::TensorProto stored;
    const std::vector<std::string_view> raw = split_field(message, onnx::TensorProto::kRawDataFieldNumber, &stored);
    FileTensor tensor = plain_tensor(stored);
    if (tensor.place == FileTensor::Place::bytes && !raw.empty() && !raw.back().empty()) {
        tensor.place = FileTensor::Place::model_file;
        tensor.offset = raw.back().data() - file.data();
        tensor.length = std::ssize(raw.back());
    }
    return tensor;
}

FileDeclaration plain_declaration(const onnx::ValueInfoProto& info) {
    const onnx::TypeProto& type = info.type();
    FileDeclaration declared{info.name(), type.tensor_type().elem_type(), {}, {}};
    declared.container = type.has_sequence_type()        ? "sequence"
                         : type.has_map_type()           ? "map"
                         : type.has_optional_type()      ? "optional"
                         : type.has_sparse_tensor_type() ? "sparse tensor"
                                                         : "";
    if (type.tensor_type().has_shape()) {
        Value::List& extents = declared.extents.emplace();
        for (const onnx::TensorShapeProto::Dimension& axis : type.tensor_type().shape().dim()) {
            // Some exporters write -1 for an open extent, and some write "?".
            const bool named = !axis.dim_param().empty() && axis.dim_param() != "?";
            extents.push_back(axis.has_dim_value() && axis.dim_value() >= 0 ? Value(axis.dim_value())
                              : named                                       ? Value(axis.dim_param())
                                                                            : Value());
        }
    }
    return declared;
}

FileGraph plain_graph(const onnx::GraphProto& graph);

FileAttribute plain_attribute(const onnx::AttributeProto& given) {
    FileAttribute attribute{given.name(), {}, {}, {}, given.ref_attr_name()};
    // Only the first version of the format leaves the type out.
    const auto is = [&](onnx::AttributeProto::AttributeType type, bool has_field) {
        return given.type() == type || (given.type() == onnx::AttributeProto::UNDEFINED && has_field);
    };
    if (!attribute.reference.empty()) {
        return attribute;
    }
    if (is(onnx::AttributeProto::INT, given.has_i())) {
        attribute.value = given.i();
    } else if (is(onnx::AttributeProto::FLOAT, given.has_f())) {
        attribute.value = static_cast<double>(given.f());
    } else if (is(onnx::AttributeProto::STRING, given.has_s())) {
        attribute.value = given.s();
    } else if (is(onnx::AttributeProto::INTS, given.ints_size() > 0)) {
        attribute.value = Value::List(given.ints().begin(), given.ints().end());
    } else if (is(onnx::AttributeProto::FLOATS, given.floats_size() > 0)) {
        const std::vector<double> numbers(given.floats().begin(), given.floats().end());
        attribute.value = Value::List(numbers.begin(), numbers.end());
    } else if (is(onnx::AttributeProto::STRINGS, given.strings_size() > 0)) {
        attribute.value = Value::List(given.strings().begin(), given.strings().end());
    } else if (given.has_t()) {
        attribute.tensor = std::make_shared<FileTensor>(plain_tensor(given.t()));
    } else if (given.has_sparse_tensor()) {
        attribute.tensor = std::make_shared<FileTensor>(plain_tensor(given.sparse_tensor()));
    } else if (given.has_g()) {
        attribute.graph = std::make_shared<FileGraph>(plain_graph(given.g()));
    }
    return attribute;
}

FileNode plain_node(const onnx::NodeProto& given) {
    const std::string message = given.op_type() == "Constant" ? "" : given.SerializeAsString();
    FileNode node{qualified_type(given.domain(), given.op_type()),
                  newer_text(message, node_overload_field),
                  given.name(),
                  {given.input().begin(), given.input().end()},
                  {given.output().begin(), given.output().end()},
                  {},
                  message};
    for (const onnx::AttributeProto& attribute : given.attribute()) {
        node.attributes.push_back(plain_attribute(attribute));
    }
    return node;
}

FileGraph plain_graph(const onnx::GraphProto& given) {
    FileGraph graph;
    for (const onnx::NodeProto& node : given.node()) {
        graph.nodes.push_back(plain_node(node));
    }
    for (const onnx::TensorProto& stored : given.initializer()) {
        graph.initializers.push_back(std::make_shared<FileTensor>(plain_tensor(stored)));
    }
    for (const onnx::SparseTensorProto& sparse : given.sparse_initializer()) {
        graph.initializers.push_back(std::make_shared<FileTensor>(plain_tensor(sparse)));
    }
    const auto declare = [](const auto& infos, std::vector<FileDeclaration>& declared) {
        std::transform(infos.begin(), infos.end(), std::back_inserter(declared), plain_declaration);
    };
    declare(given.input(), graph.inputs);
    declare(given.output(), graph.outputs);
    declare(given.value_info(), graph.described);
    return graph;
}

FileFunction plain_function(const onnx::FunctionProto& given) {
    FileFunction function{{}, {}, own_opset(given.opset_import())};
    for (const onnx::NodeProto& node : given.node()) {
        function.body.nodes.push_back(plain_node(node));
    }
    for (const std::string& name : given.input()) {
        function.body.inputs.emplace_back().name = name;
    }
    for (const std::string& name : given.output()) {
        function.body.outputs.emplace_back().name = name;
    }
    const std::string bytes = given.SerializeAsString();
    for (const std::string_view field : split_field(bytes, function_defaults_field)) {
        onnx::AttributeProto attribute;
        require(attribute.ParseFromString(std::string(field)), not_a_model);
        function.defaults.push_back(plain_attribute(attribute));
    }
    return function;
}

OnnxFile read_model_file(const std::string& path) {
    const MappedFile file(path);
    onnx::ModelProto model;
    const std::vector<std::string_view> graphs = split_field(file.bytes(), onnx::ModelProto::kGraphFieldNumber, &model);
    require(graphs.size() == 1, not_a_model);
    onnx::GraphProto graph;
    const std::vector<std::string_view> initializers =
        split_field(graphs[0], onnx::GraphProto::kInitializerFieldNumber, &graph);
    // Opsets follow the graph, so a file can be cut off just before them. They are optional before version 3.
    require(model.opset_import_size() > 0 || model.ir_version() < 3, "it imports no opset; it may be cut short");
    OnnxFile plain{std::max<int64_t>(own_opset(model.opset_import()), 1), plain_graph(graph), {}};
    for (const std::string_view initializer : initializers) {
        plain.graph.initializers.push_back(std::make_shared<FileTensor>(lazy_tensor(initializer, file.bytes())));
    }
    for (const onnx::FunctionProto& function : model.functions()) {
        plain.functions[{qualified_type(function.domain(), function.name()),
                         newer_text(function.SerializeAsString(), function_overload_field)}] = plain_function(function);
    }
    return plain;
}

FileTensor read_tensor_message(const std::string& path) {
    const MappedFile file(path);
    onnx::TensorProto stored;
    require(stored.ParseFromArray(file.bytes().data(), static_cast<int>(file.bytes().size())) && stored.has_data_type(),
            "this is not an ONNX tensor");
    return plain_tensor(stored);
}

void declare_input(onnx::GraphProto& graph, const std::string& name, const FileTensor& tensor) {
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(static_cast<int32_t>(tensor.type));
    onnx::TensorShapeProto& shape = *type.mutable_shape();
    for (const int64_t extent : tensor.shape) {
        shape.add_dim()->set_dim_value(extent);
    }
    if (!tensor.bytes.empty()) {
        onnx::TensorProto& stored = *graph.add_initializer();
        stored.set_name(name);
        stored.set_data_type(type.elem_type());
        stored.mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
        stored.set_raw_data(tensor.bytes);
    }
}

/// ONNX's inference makes an axis for each element of an input that holds a shape, until the memory is full. Such
/// inputs are those that can be nothing but int64.
bool has_overlong_shape_input(const onnx::OpSchema& schema, const std::vector<FileTensor>& inputs) {
    constexpr int64_t most_axes = 1 << 16;
    for (size_t index = 0; index < std::min(inputs.size(), schema.inputs().size()); ++index) {
        const onnx::DataTypeSet& types = schema.inputs()[index].GetTypes();
        const Dims& shape = inputs[index].shape;
        if (types.size() == 1 && **types.begin() == "tensor(int64)" && shape.size() == 1 && shape[0] > most_axes) {
            return true;
        }
    }
    return false;
}

std::vector<FileDeclaration> infer_outputs(const FileNode& given, int64_t opset,
                                           const std::vector<FileTensor>& inputs) {
    const auto version = static_cast<int>(std::clamp<int64_t>(opset, 1, 1000));
    onnx::ModelProto model;
    model.set_ir_version(onnx::IR_VERSION);
    model.add_opset_import()->set_version(version);
    onnx::GraphProto& graph = *model.mutable_graph();
    onnx::NodeProto& node = *graph.add_node();
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(given.type, version);
    const auto is_indirect = [](const FileAttribute& one) { return one.graph || !one.reference.empty(); };
    if (schema == nullptr || std::any_of(given.attributes.begin(), given.attributes.end(), is_indirect) ||
        has_overlong_shape_input(*schema, inputs) || !node.ParseFromString(given.message)) {
        return {};
    }
    node.clear_domain();
    for (int input = 0; input < node.input_size(); ++input) {
        node.set_input(input, inputs.at(input).type != 0 ? fmt::format("in{}", input) : "");
        if (inputs[input].type != 0) {
            declare_input(graph, node.input(input), inputs[input]);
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
    std::vector<FileDeclaration> outputs(node.output_size());
    for (const onnx::ValueInfoProto& info : graph.value_info()) {
        outputs.at(std::stoul(info.name())) = plain_declaration(info);
    }
    return outputs;
}

}  // namespace
}  // namespace aclbench

const aclbench::OnnxReader* aclbench_onnx_reader() {
    static const aclbench::OnnxReader reader{aclbench::read_model_file, aclbench::read_tensor_message,
                                             aclbench::infer_outputs};
    return &reader;
}
