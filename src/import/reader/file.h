#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "tensor/format.h"

// An ONNX file as plain data.

namespace aclbench {

struct FileTensor {
    enum class Place { bytes, model_file, external };

    std::string name;
    /// A number of TensorProto.DataType.
    int64_t type = 0;
    Dims shape;
    Place place = Place::bytes;
    std::string bytes;
    /// The bytes for each element in `bytes`, if they come from a typed field. It may exceed the element's size.
    size_t width = 0;
    /// The external file, relative to the model's folder.
    std::string location;
    int64_t offset = 0;
    std::optional<int64_t> length;
    /// A sparse tensor has these in place of data of its own.
    std::shared_ptr<const FileTensor> values;
    std::shared_ptr<const FileTensor> indices;
};

/// A tensor as the model declares it.
struct FileDeclaration {
    std::string name;
    int64_t type = 0;
    /// Each is a number, a symbol or null.
    std::optional<Value::List> extents;
    /// What it is if it is no tensor: "sequence".
    std::string container;
};

struct FileGraph;

struct FileAttribute {
    std::string name;
    /// A number, a text or a list of them. Null for anything else.
    Value value;
    std::shared_ptr<const FileTensor> tensor;
    std::shared_ptr<const FileGraph> graph;
    /// In a function, the attribute of the call that it stands for.
    std::string reference;
};

struct FileNode {
    /// With its domain in front, unless that is ONNX's own.
    std::string type;
    std::string overload;
    std::string name;
    /// An optional one that is left out has an empty name.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<FileAttribute> attributes;
    /// As the file has it, for the library's inference. Empty for a Constant, which may be large.
    std::string message;
};

struct FileGraph {
    std::vector<FileNode> nodes;
    std::vector<std::shared_ptr<const FileTensor>> initializers;
    std::vector<FileDeclaration> inputs;
    std::vector<FileDeclaration> outputs;
    /// Whichever inner tensors the exporter described.
    std::vector<FileDeclaration> described;
};

struct FileFunction {
    /// Its inputs and outputs have only names.
    FileGraph body;
    std::vector<FileAttribute> defaults;
    /// Of ONNX's own domain. 0 if it imports none.
    int64_t opset = 0;
};

struct OnnxFile {
    int64_t opset = 0;
    FileGraph graph;
    /// By type and overload.
    std::map<std::pair<std::string, std::string>, FileFunction> functions;
};

/// What the ONNX module exports. It is built with the program, so C++ types and exceptions may cross. The readers
/// throw Refusal.
struct OnnxReader {
    /// The large initializers stay in the file.
    OnnxFile (*read_model)(const std::string& path);
    FileTensor (*read_tensor)(const std::string& path);
    /// The ONNX library's inference. Only the small inputs need their bytes. It is empty where there is no answer.
    std::vector<FileDeclaration> (*infer_outputs)(const FileNode& node, int64_t opset,
                                                  const std::vector<FileTensor>& inputs);
};

/// Loads the module. Throws InputError.
const OnnxReader& onnx_reader();

}  // namespace aclbench

extern "C" const aclbench::OnnxReader* aclbench_onnx_reader();
