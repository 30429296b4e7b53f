#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace aclbench {

/// A file for one of a model's inputs or outputs.
struct NamedFile {
    /// Empty for the input or output at the file's own place in its list.
    std::string name;
    std::string path;
};

struct ModelRequest {
    std::string path;
    /// Each is `NAME=N`.
    std::vector<std::string> dimensions = {};
    /// The other inputs are seeded.
    std::vector<NamedFile> inputs = {};
    /// Seeds the weights whose external data is absent.
    bool random_weights = false;
    uint64_t seed = 0;
};

/// A graph for exactly these inputs, since their values may decide shapes. Its inputs and outputs have the model's
/// names, and no pass has run on it. Throws InputError, which names every operator and type that aclbench lacks.
Graph import_model(const ModelRequest& request, const Catalogue& catalogue);

/// Reads a `.npy` file or an ONNX `.pb` tensor. Throws InputError unless it fits the tensor's shape and type.
Items read_tensor_file(const std::string& path, const GraphTensor& tensor);

}  // namespace aclbench
