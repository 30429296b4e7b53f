#include "ops/spec/keys.h"

#include <algorithm>

#include "base/status.h"
#include "base/text.h"

namespace aclbench {

std::vector<DType> float_dtypes() {
    return {DType::f32, DType::f16, DType::bf16, DType::f8e4m3, DType::f8e5m2};
}

std::vector<DType> float_and_quantized_dtypes(const std::vector<DType>& others) {
    std::vector<DType> types = float_dtypes();
    types.insert(types.end(), {DType::qasymm8, DType::qasymm8_signed});
    types.insert(types.end(), others.begin(), others.end());
    std::sort(types.begin(), types.end());
    return types;
}

std::vector<DType> element_dtypes() {
    std::vector<DType> types = all_dtypes();
    std::erase_if(types, is_block_type);
    return types;
}

Key shape_key() {
    return {.name = "shape", .kind = KeyKind::shape, .known_as = {"input_shape", "input", "size"}};
}

Key flag_key(std::string name, std::vector<std::string> known_as) {
    return {.name = std::move(name), .kind = KeyKind::boolean, .fallback = false, .known_as = std::move(known_as)};
}

Key function_key(std::vector<std::string> words, std::vector<std::string> known_as) {
    return {.name = "fn", .kind = KeyKind::choice, .words = std::move(words), .known_as = std::move(known_as)};
}

Key axis_key() {
    return {.name = "axis", .kind = KeyKind::axis, .fallback = -1, .known_as = {"dim", "axes"}};
}

int word_index(const Value& choice, const std::vector<std::string>& words) {
    const auto found = std::find(words.begin(), words.end(), choice.text());
    if (found == words.end()) {
        throw Refusal(fmt::format("'{}' is none of {}", choice.text(), join(words)));
    }
    return static_cast<int>(found - words.begin());
}

std::function<double(const Problem&)> flops_per_output(double operations) {
    return [operations](const Problem& problem) { return operations * static_cast<double>(problem.output().count()); };
}

std::vector<Dims> aligned_axes_but(const Problem& problem, const Dims& excluded) {
    const TensorDesc& output = problem.output();
    std::vector<Dims> cuts;
    for (int64_t axis = 0; axis < output.rank(); ++axis) {
        if (std::ranges::count(excluded, axis) == 0) {
            Dims& cut = cuts.emplace_back();
            for (const TensorDesc& tensor : problem.tensors) {
                const int64_t own = axis - output.rank() + tensor.rank();
                cut.push_back(own >= 0 && tensor.shape[own] == output.shape[axis] ? own : -1);
            }
        }
    }
    return cuts;
}

}  // namespace aclbench
