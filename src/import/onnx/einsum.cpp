// Einsum, as transposes, sums and one matrix product for each pair of operands.

#include <algorithm>
#include <cctype>

#include "import/onnx/axes.h"
#include "import/onnx/step.h"

namespace aclbench {
namespace {

/// A tensor with a letter for each axis. The axes of an ellipsis get digits, counted from its end.
struct Lettered {
    TensorId id;
    std::string letters;
};

std::string ellipsis_letters(int64_t count) {
    const std::string digits = "9876543210";
    require(count >= 0 && count <= std::ssize(digits), "its equation does not suit the ranks of its inputs");
    return digits.substr(digits.size() - count);
}

std::string with_ellipsis_spelt(std::string term, int64_t count) {
    const size_t dots = term.find("...");
    if (dots != std::string::npos) {
        term.erase(dots, 3);
    }
    require(std::ranges::all_of(term, [](unsigned char letter) { return std::isalpha(letter) != 0; }),
            "its equation has something other than letters and an ellipsis");
    return dots != std::string::npos ? term.insert(dots, ellipsis_letters(count)) : term;
}

bool has_letter(const std::string& letters, char letter) {
    return letters.find(letter) != std::string::npos;
}

std::string letters_by_presence(std::string letters, const std::string& other, bool present) {
    std::erase_if(letters, [&](char letter) { return has_letter(other, letter) != present; });
    return letters;
}

Dims axes_of(const Lettered& tensor, const std::string& letters) {
    Dims axes;
    for (const char letter : letters) {
        axes.push_back(static_cast<int64_t>(tensor.letters.find(letter)));
    }
    return axes;
}

Dims extents_of(const Step& step, const Lettered& tensor, const std::string& letters) {
    Dims extents;
    for (const int64_t axis : axes_of(tensor, letters)) {
        extents.push_back(step.shape_of(tensor.id)[axis]);
    }
    return extents;
}

TensorId in_order(Step& step, const Lettered& tensor, const std::string& letters) {
    return letters == tensor.letters ? tensor.id
                                     : step.call("Transpose", {tensor.id}, {{"perm", axes_of(tensor, letters)}});
}

/// Takes the diagonal wherever a letter occurs twice.
Lettered without_repeats(Step& step, Lettered tensor) {
    for (size_t axis = tensor.letters.size(); axis-- > 0;) {
        const size_t first = tensor.letters.find(tensor.letters[axis]);
        if (first == axis) {
            continue;
        }
        Dims shape = step.shape_of(tensor.id);
        const int64_t extent = shape[axis];
        require(shape[first] == extent, "its axes '{}' have different extents", tensor.letters[axis]);
        Dims perm = all_axes(std::ssize(shape));
        std::rotate(perm.begin() + first + 1, perm.begin() + axis, perm.begin() + axis + 1);
        shape.erase(shape.begin() + axis);
        shape[first] *= extent;
        const TensorId pairs = step.reshaped(step.call("Transpose", {tensor.id}, {{"perm", perm}}), shape);
        tensor.id =
            step.call("Slice", {pairs, step.integer_list({0}), step.integer_list({shape[first]}),
                                step.integer_list({static_cast<int64_t>(first)}), step.integer_list({extent + 1})});
        tensor.letters.erase(axis, 1);
    }
    return tensor;
}

Lettered summed_to(Step& step, const Lettered& tensor, const std::string& kept) {
    const Dims axes = axes_of(tensor, letters_by_presence(tensor.letters, kept, false));
    return axes.empty() ? tensor
                        : Lettered{step.call("ReduceSum", {tensor.id, step.integer_list(axes)}, {{"keepdims", 0}}),
                                   letters_by_presence(tensor.letters, kept, true)};
}

Lettered contracted(Step& step, Lettered a, Lettered b, const std::string& kept) {
    a = summed_to(step, a, kept + b.letters);
    b = summed_to(step, b, kept + a.letters);
    // The operand that has the output's last axis goes on the right, which may spare a transpose.
    if (!kept.empty() && has_letter(a.letters, kept.back()) && !has_letter(b.letters, kept.back())) {
        std::swap(a, b);
    }
    const std::string shared = letters_by_presence(a.letters, b.letters, true);
    const std::string batch = letters_by_presence(shared, kept, true);
    const std::string terms = letters_by_presence(shared, kept, false);
    const std::string rows = letters_by_presence(a.letters, shared, false);
    const std::string columns = letters_by_presence(b.letters, shared, false);
    const auto matrices = [&](const Lettered& tensor, const std::string& down, const std::string& across) {
        Dims shape = extents_of(step, tensor, batch);
        shape.push_back(element_count(extents_of(step, tensor, down)));
        shape.push_back(element_count(extents_of(step, tensor, across)));
        return step.reshaped(in_order(step, tensor, batch + down + across), shape);
    };
    require(extents_of(step, a, terms) == extents_of(step, b, terms), "its axes '{}' have different extents", terms);
    const TensorId product = step.call("MatMul", {matrices(a, rows, terms), matrices(b, terms, columns)});
    Dims shape = extents_between(step.shape_of(product), 0, std::ssize(batch));
    std::ranges::copy(extents_of(step, a, rows), std::back_inserter(shape));
    std::ranges::copy(extents_of(step, b, columns), std::back_inserter(shape));
    return {step.reshaped(product, shape), batch + rows + columns};
}

void translate_einsum(Step& step) {
    std::string equation = step.text("equation");
    std::erase(equation, ' ');
    const size_t arrow = std::min(equation.find("->"), equation.size());
    std::vector<Lettered> operands;
    std::string all;
    int64_t ellipsis = 0;
    for (size_t start = 0; start <= arrow;) {
        const size_t end = std::min(equation.find(',', start), arrow);
        const size_t index = operands.size();
        const int64_t count = step.rank(index) - static_cast<int64_t>(end - start) + 3;
        const std::string term = equation.substr(start, end - start);
        const std::string letters = with_ellipsis_spelt(term, count);
        require(std::ssize(letters) == step.rank(index), "its equation does not suit the ranks of its inputs");
        ellipsis = has_letter(term, '.') ? std::max(ellipsis, count) : ellipsis;
        operands.push_back(without_repeats(step, {step.input(index), letters}));
        all += letters;
        start = end + 1;
    }
    // With no arrow, the output has the letters that occur once, in alphabetical order.
    std::string single = all;
    std::erase_if(single, [&](char letter) { return letter <= '9' || std::ranges::count(all, letter) > 1; });
    std::ranges::sort(single);
    const std::string output =
        with_ellipsis_spelt(arrow < equation.size() ? equation.substr(arrow + 2) : "..." + single, ellipsis);
    Lettered result = operands[0];
    for (size_t index = 1; index < operands.size(); ++index) {
        std::string kept = output;
        for (size_t later = index + 1; later < operands.size(); ++later) {
            kept += operands[later].letters;
        }
        result = contracted(step, result, operands[index], kept);
    }
    result = summed_to(step, result, output);
    require(std::ranges::is_permutation(result.letters, output), "its output repeats a letter, or has a new one");
    step.set_output(0, in_order(step, result, output));
}

}  // namespace

Translations einsum_translations() {
    return {{"Einsum", translate_einsum}};
}

}  // namespace aclbench
