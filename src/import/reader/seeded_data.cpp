#include "import/reader/seeded_data.h"

#include <algorithm>
#include <set>

#include "import/onnx/axes.h"
#include "import/reader/seeded_tensor.h"

namespace aclbench {
namespace {

using InputUse = SeededTensor::Use;

/// What each input of an operator is for.
const std::vector<InputUse>& uses_of_inputs(const std::string& type) {
    using enum SeededTensor::Use;
    static const std::vector<std::pair<std::set<std::string>, std::vector<InputUse>>> rows{
        {{"Conv", "ConvTranspose", "Gemm", "MatMul"}, {term, weights, bias}},
        {{"ConvInteger", "MatMulInteger"}, {term, weights, zero_point, zero_point}},
        {{"QLinearConv", "QLinearMatMul"},
         {term, scale, zero_point, weights, scale, zero_point, scale, zero_point, bias}},
        {{"QuantizeLinear", "DequantizeLinear"}, {unknown, scale, zero_point}},
        {{"BatchNormalization"}, {term, factor, bias, bias, positive}},
        {{"LayerNormalization", "RMSNormalization", "InstanceNormalization", "GroupNormalization"},
         {term, factor, bias}},
        {{"Gather", "GatherElements", "GatherND"}, {unknown, indices}},
        {{"ScatterND", "ScatterElements"}, {unknown, indices}},
        {{"RotaryEmbedding"}, {term, factor, term, indices}},
        {{"Add", "Sub", "Sum"}, {term, term}},
        {{"Mul"}, {factor, factor}},
        {{"Div"}, {term, positive}},
        {{"Sqrt", "Log", "Reciprocal"}, {positive}},
    };
    static const std::vector<InputUse> none;
    const auto row = std::ranges::find_if(rows, [&](const auto& entry) { return entry.first.contains(type); });
    return row != rows.end() ? row->second : none;
}

/// The output holds the values of the first input, at about their size.
bool passes_values_on(const std::string& type) {
    static const std::set<std::string> types{"Cast",   "CastLike",       "Concat", "DequantizeLinear",
                                             "Expand", "QuantizeLinear", "Slice",  "Split",
                                             "Tile",   "Transpose"};
    return types.contains(type);
}

/// Whether the operator removes about half of its input's mean square, as a relu does.
bool is_rectifier(const std::string& type) {
    static const std::set<std::string> types{"Clip", "Elu",   "Gelu",    "HardSigmoid", "HardSwish",
                                             "Relu", "PRelu", "Sigmoid", "LeakyRelu",   "Swish"};
    return types.contains(type);
}

std::optional<TensorId> input_of(const OnnxCall& call, size_t index) {
    return index < call.inputs.size() ? call.inputs[index] : std::nullopt;
}

int64_t integer_attribute(const OnnxCall& call, std::string_view name, int64_t fallback) {
    const Value* given = call.attributes.find(name);
    return given != nullptr && given->is(Value::Kind::integer) ? given->integer() : fallback;
}

int64_t fan_in_of(const OnnxCall& call, const Dims& weights) {
    const int64_t rank = std::ssize(weights);
    if (rank < 2 || element_count(weights) == 0) {
        return element_count(weights);
    }
    if (call.type == "ConvTranspose") {
        const Value* strides = call.attributes.find("strides");
        return element_count(weights) / weights[1] / integer_attribute(call, "group", 1) /
               (strides != nullptr ? element_count(strides->integers()) : 1);
    }
    return call.type.find("Conv") != std::string::npos
               ? count_between(weights, 1, rank)
               : weights[rank - (integer_attribute(call, "transB", 0) != 0 ? 1 : 2)];
}

/// How many values an index may take, whichever axis of the table it counts.
int64_t index_limit(const OnnxCall& call, const Dims& table, const Dims& indices) {
    if (call.type.ends_with("ND")) {
        const int64_t first = integer_attribute(call, "batch_dims", 0);
        const Dims extents = extents_between(table, first, first + indices.back());
        return extents.empty() ? 1 : std::ranges::min(extents);
    }
    return table[resolved_axis(integer_attribute(call, "axis", 0), std::ssize(table))];
}

std::function<std::vector<double>()> numbers_of(const GraphTensor& tensor) {
    return [tensor] {
        std::vector<double> numbers(tensor.count());
        decode(tensor.dtype, tensor.load().data(), tensor.count(), numbers.data());
        return numbers;
    };
}

}  // namespace

TensorId SeededData::add(Graph& graph, const std::string& name, DType dtype, const Dims& shape,
                         GraphTensor::Origin origin) {
    const bool is_input = origin == GraphTensor::Origin::input;
    std::shared_ptr<SeededTensor>& tensor = by_name_[{name, shape}];
    if (!tensor || tensor->dtype != dtype) {
        tensor = std::make_shared<SeededTensor>(SeededTensor{name, dtype, shape, is_input, seed_});
    }
    const auto load = [tensor, only_quantization = only_quantization_] {
        require(!only_quantization || tensor->use == InputUse::scale || tensor->use == InputUse::zero_point,
                "the values of the tensor '{}' are not in the file", tensor->name);
        return tensor->items();
    };
    const TensorId id =
        is_input ? graph.add_input(name, dtype, shape, load) : graph.add_constant(name, dtype, shape, load);
    traces_[id].copy_of = tensor;
    return id;
}

SeededData::Trace SeededData::trace_of(const Graph& graph, const OnnxCall& call, size_t input) const {
    const std::optional<TensorId> id = input_of(call, input);
    const auto found = id ? traces_.find(graph.storage_of(*id)) : traces_.end();
    return found != traces_.end() ? found->second : Trace{};
}

void SeededData::note_uses(const Graph& graph, const OnnxCall& call) {
    const std::vector<InputUse>& uses = uses_of_inputs(call.type);
    for (size_t input = 0; input < uses.size() && !is_settled_; ++input) {
        if (const std::shared_ptr<SeededTensor> tensor = trace_of(graph, call, input).copy_of) {
            tensor->note(uses[input]);
        }
    }
}

void SeededData::note_result(const Graph& graph, const OnnxCall& call, TensorId output) {
    if (is_settled_ || !input_of(call, 0)) {
        return;
    }
    const std::vector<InputUse>& uses = uses_of_inputs(call.type);
    const auto place_of = [&](InputUse use) {
        return static_cast<size_t>(std::ranges::find(uses, use) - uses.begin());
    };
    const Trace first = trace_of(graph, call, 0);
    Trace result;
    if (const size_t weights = place_of(InputUse::weights); weights < uses.size()) {
        result.product_of = note_product(graph, call, weights, place_of(InputUse::bias));
    } else if (const size_t indices = place_of(InputUse::indices); indices < uses.size()) {
        note_lookup(graph, call, indices);
    } else if (call.type == "Add" || call.type == "Sum") {
        result.product_of = note_sum(graph, call);
    } else if (is_rectifier(call.type) && first.product_of) {
        first.product_of->gain *= first.product_of->gain == 1 ? 2 : 1;
    } else if (passes_values_on(call.type)) {
        result = first;
    } else if (call.type == "BatchNormalization") {
        result.product_of = first.product_of;
    }
    if (call.type == "DequantizeLinear") {
        result.scale = input_of(call, 1);
        const std::shared_ptr<SeededTensor> scale = trace_of(graph, call, 1).copy_of;
        if (scale && first.copy_of && !is_float(first.copy_of->dtype) && first.copy_of != scale) {
            scale->quantized = first.copy_of;
        }
    }
    traces_.emplace(graph.storage_of(output), result);
}

std::shared_ptr<SeededTensor> SeededData::note_product(const Graph& graph, const OnnxCall& call, size_t weights,
                                                       size_t bias) {
    const Trace first = trace_of(graph, call, 0);
    const Trace second = trace_of(graph, call, weights);
    if (!second.copy_of && first.copy_of && !first.copy_of->is_input && call.type == "MatMul") {
        first.copy_of->note(InputUse::weights);
        first.copy_of->fan_in = graph.tensor(input_of(call, 0).value_or(0)).shape.back();
        return first.copy_of;
    }
    if (second.copy_of) {
        second.copy_of->fan_in = fan_in_of(call, graph.tensor(input_of(call, weights).value_or(0)).shape);
    }
    if (const std::shared_ptr<SeededTensor> scale = trace_of(graph, call, weights + 1).copy_of;
        scale && call.type.starts_with("QLinear")) {
        scale->quantized = second.copy_of;
    }
    // The scale of a quantized bias is the product of those of the operands.
    const std::optional<TensorId> bias_scale = trace_of(graph, call, bias).scale;
    if (bias_scale && first.scale && second.scale) {
        const auto seeded = traces_.find(*bias_scale);
        const auto is_plain = [&](TensorId id) {
            const auto trace = traces_.find(id);
            return id != *bias_scale && graph.tensor(id).load && graph.tensor(id).count() > 0 &&
                   (trace == traces_.end() || !trace->second.copy_of || trace->second.copy_of->factors.empty());
        };
        if (seeded != traces_.end() && seeded->second.copy_of && is_plain(*first.scale) && is_plain(*second.scale)) {
            seeded->second.copy_of->factors = {numbers_of(graph.tensor(*first.scale)),
                                               numbers_of(graph.tensor(*second.scale))};
        }
    }
    return second.copy_of;
}

void SeededData::note_lookup(const Graph& graph, const OnnxCall& call, size_t indices) {
    const size_t table = call.type == "RotaryEmbedding" ? 1 : 0;
    if (const std::shared_ptr<SeededTensor> tensor = trace_of(graph, call, indices).copy_of) {
        tensor->limit = std::min(tensor->limit, index_limit(call, graph.tensor(input_of(call, table).value_or(0)).shape,
                                                            graph.tensor(input_of(call, indices).value_or(0)).shape));
    }
    if (const std::shared_ptr<SeededTensor> tensor = trace_of(graph, call, table).copy_of; tensor && table == 0) {
        tensor->note(InputUse::table);
    }
}

std::shared_ptr<SeededTensor> SeededData::note_sum(const Graph& graph, const OnnxCall& call) {
    const std::shared_ptr<SeededTensor> first = trace_of(graph, call, 0).product_of;
    const std::shared_ptr<SeededTensor> second = trace_of(graph, call, 1).product_of;
    const std::shared_ptr<SeededTensor>& product = first ? first : second;
    const std::optional<TensorId> other = input_of(call, first ? 1 : 0);
    if (!product || !other || !graph.tensor(*other).varies) {
        return product;
    }
    // A residual branch as strong as its trunk would double the variance in each block.
    constexpr double branch_gain = 0.1;
    product->gain = first && second ? product->gain : branch_gain;
    return nullptr;
}

}  // namespace aclbench
