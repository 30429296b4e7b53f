#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "tensor/descriptor.h"

namespace aclbench {

/// The numbers of ONNX's TensorProto.DataType that the importer tells apart.
enum OnnxType { onnx_undefined = 0, onnx_f32 = 1, onnx_s64 = 7, onnx_bool = 9, onnx_f64 = 11 };

/// Elements are kept only for tensors this small, which is enough for shapes, axes and borders.
constexpr int64_t most_onnx_values = 256;

/// What is known of a tensor without running the model.
struct OnnxTensor {
    int type = onnx_undefined;
    /// Only if every extent is known.
    std::optional<Dims> shape = {};
    std::optional<std::vector<double>> values = {};
    /// It does not depend on the values of the model's inputs.
    bool constant = false;
    /// With no shape: the type of the node at which shapes were lost.
    std::string lost_at = {};
};

/// A tensor as the model declares it. Each extent is a number, a symbol or null.
struct OnnxDeclaration {
    std::string name;
    int type = onnx_undefined;
    std::optional<Value::List> extents;
};

struct OnnxNode {
    /// With its domain in front, unless that is ONNX's own.
    std::string type;
    std::string name;
    /// An optional one that is left out has an empty name.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    /// Numbers, text and lists of numbers. A tensor of one element is that element; anything else is null.
    Value attributes = Value::mapping();
    bool has_subgraph = false;
};

/// A model's main graph, with its functions inlined.
class OnnxModel {
public:
    virtual ~OnnxModel() = default;

    /// The ONNX library's inference for one node, given its inputs. It is empty where the library has no answer.
    virtual std::vector<OnnxTensor> infer(size_t node, const std::vector<OnnxTensor>& inputs) const = 0;

    int64_t opset = 0;
    /// Without the Constant nodes, which are among `constants`.
    std::vector<OnnxNode> nodes;
    std::map<std::string, OnnxTensor> constants;
    std::vector<OnnxDeclaration> inputs;
    /// The outputs, and whichever inner tensors the exporter described.
    std::vector<OnnxDeclaration> declared;
};

/// What the ONNX module exports. It is built with the program, so C++ types and exceptions may cross.
struct OnnxModule {
    /// Throws InputError.
    std::unique_ptr<OnnxModel> (*read)(const std::string& path);
};

}  // namespace aclbench

extern "C" const aclbench::OnnxModule* aclbench_onnx_module();
