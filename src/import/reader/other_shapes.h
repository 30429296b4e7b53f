#pragma once

#include "import/onnx/step.h"
#include "import/reader/file.h"

namespace aclbench {

struct ShapedType {
    DType dtype;
    Dims shape;
};

/// Knows the outputs of nodes that have no translation, so that `import` can go on after them.
class OtherShapes {
public:
    /// `symbols` are the values of the inputs' open extents.
    OtherShapes(const FileGraph& graph, const std::map<std::string, int64_t>& symbols);

    /// What the ONNX library infers. It is shorter than the node's outputs where the library has no answer.
    static std::vector<ShapedType> inferred(Graph& graph, const FileNode& node, const OnnxCall& call);

    /// What the model says of a tensor of its main graph.
    std::optional<ShapedType> declared(const std::string& name) const;
    /// One declaration that is wrong discredits them all.
    void compare(const std::string& name, const Dims& shape);

private:
    std::map<std::string, ShapedType> declared_;
};

}  // namespace aclbench
