#pragma once

#include "graph/rewriter.h"
#include "ops/fusion/spread.h"

// What the passes share. A pass matches inside Rewriter::replace, where a Refusal only means that nothing changes.
// Views are looked through, since a node reads and writes its elements in order whatever their shape.

namespace aclbench::fusion {

/// Gives up on the pattern unless it holds.
void expect(bool holds);

/// The node's `fn`, or else its operator: "mul", "sqrt", "sigmoid", "matmul". A reduction is "reduce".
const std::string& kind_of(const Node& node);
bool flag_of(const Node& node, std::string_view key);
Dims shape_of(const Node& node);

/// A copy of the node that computes a tensor in this type, since building moves the graph's nodes.
std::optional<Node> producer(const Graph& graph, TensorId id);
std::optional<Node> producer(const Graph& graph, TensorId id, std::string_view kind);
/// Gives up unless there is one, and nothing but the pattern reads the tensor.
Node sole_producer(const Rewriter& rewriter, TensorId id);

bool is_same(const Graph& graph, TensorId first, TensorId second);
bool has_float_result(const Graph& graph, const Node& node);
/// How far apart two constants of this type may be, relatively, if both are a few roundings from one number.
double coefficient_tolerance(DType dtype);

/// The elements of a constant. Empty for one that is as large as a layer's weights, which would be slow to read.
std::vector<double> small_constant(const Graph& graph, TensorId id);
/// The number, if every element of a constant holds it.
std::optional<double> uniform_value(const Graph& graph, TensorId id);

/// An input of an elementwise node, or of a tile, as it is spread over the output.
Operand operand_of(const Graph& graph, const Node& node, size_t index);

/// A tensor that is multiplied or divided by numbers.
struct Scaled {
    TensorId id;
    double factor = 1;
};

/// Goes back through all such nodes.
Scaled without_factors(const Graph& graph, TensorId id);

TensorId emit(Graph& graph, Value keys, std::vector<TensorId> inputs, const std::vector<OutputType>& types = {});
/// `operand` is spread over `whole`, and comes second.
TensorId emit_binary(Graph& graph, const char* function, TensorId whole, const Operand& operand);
/// The same with a number.
TensorId emit_binary(Graph& graph, const char* function, TensorId whole, double number);
TensorId emit_cast(Graph& graph, TensorId id, DType dtype);
TensorId filled(Graph& graph, DType dtype, int64_t count, double number);

// The passes, in fuse.cpp's order. Each is given the last node of what it may replace.

void merge_permutes(Rewriter& rewriter, const Node& node);
void recognise_activation(Rewriter& rewriter, const Node& node);
void recognise_norm(Rewriter& rewriter, const Node& node);
void fold_casts(Rewriter& rewriter, const Node& node);
void recognise_rope(Rewriter& rewriter, const Node& node);
void recognise_attention(Rewriter& rewriter, const Node& node);
void share_repeated_heads(Rewriter& rewriter, const Node& node);
void fold_transposes(Rewriter& rewriter, const Node& node);
void fold_border(Rewriter& rewriter, const Node& node);
void fold_activation(Rewriter& rewriter, const Node& node);
void recognise_quantized(Rewriter& rewriter, const Node& node);
void recognise_quantized_operands(Rewriter& rewriter, const Node& node);
void fold_scale_and_bias(Rewriter& rewriter, const Node& node);

/// The `batch` matrices of `rows` by `columns` in a tensor, each transposed. It reuses a permute that made them.
TensorId transposed_matrices(Graph& graph, TensorId id, int64_t batch, int64_t rows, int64_t columns);

}  // namespace aclbench::fusion
