#include "sweep/case_title.h"

#include <algorithm>

#include "base/text.h"
#include "op/operator.h"
#include "op/schema.h"

namespace aclbench {
namespace {

std::string describe_placement(const TensorDesc& tensor) {
    if (tensor.is_view) {
        return fmt::format("strided [{}]{}", join(tensor.strides, ","),
                           tensor.offset > 0 ? fmt::format(" from {}", tensor.offset) : "");
    }
    std::string text;
    for (const auto& [side, amount] : padding_sides) {
        const int64_t size = tensor.padding.*amount;
        text += size > 0 ? fmt::format(" {} {}", side, size) : "";
    }
    return text.empty() ? text : "padded" + text;
}

/// "f16", or "f32 with b q4_0".
std::string describe_types(const Case& checked) {
    std::vector<std::string> others;
    if (const Value* types = checked.mapping.find("dtype"); types != nullptr && types->is(Value::Kind::mapping)) {
        for (const auto& [tensor, type] : std::span(types->entries()).subspan(1)) {
            others.push_back(tensor + " " + type.text());
        }
    }
    return dtype_name(checked.problem.dtype()) + (others.empty() ? "" : " with " + join(others, " and "));
}

std::string describe_formats(const Problem& problem) {
    std::string text;
    for (const TensorDesc& tensor : problem.tensors) {
        text += tensor.has_format ? fmt::format(", {} {}", tensor.name, tensor.format_tag()) : "";
    }
    return text;
}

std::string describe_padding(const Case& checked) {
    const Value* padding = checked.mapping.find("padding");
    if (padding == nullptr) {
        return {};
    }
    if (padding->is(Value::Kind::text)) {
        return fmt::format(", {} padding", padding->text());
    }
    const std::vector<TensorDesc>& tensors = checked.problem.tensors;
    const std::string first = describe_placement(tensors.front());
    if (std::all_of(tensors.begin(), tensors.end(),
                    [&](const TensorDesc& tensor) { return describe_placement(tensor) == first; })) {
        return first.empty() ? first : ", " + first;
    }
    std::string text;
    for (const TensorDesc& tensor : tensors) {
        if (const std::string placement = describe_placement(tensor); !placement.empty()) {
            text += fmt::format(", {} {}", tensor.name, placement);
        }
    }
    return text;
}

}  // namespace

std::string title_of(const Case& checked) {
    if (!checked.validity.ok()) {
        return checked.mapping.to_yaml();
    }
    const Problem& problem = checked.problem;
    std::string title = fmt::format("{} {} {}{}{}", problem.op, problem_title(*checked.op, problem),
                                    describe_types(checked), describe_formats(problem), describe_padding(checked));
    title += checked.padded_after_configure ? " after configure" : "";
    title += problem.in_place() ? ", in place" : "";
    title += checked.values != Values::usual ? ", " + checked.mapping.at("values").text() + " values" : "";
    title += checked.threads > 0 ? ", " + plural(checked.threads, "thread") : "";
    title += checked.schedule.windows > 0 ? ", " + plural(checked.schedule.windows, "window") : "";
    title += checked.schedule.strategy == Schedule::Strategy::dynamic ? ", dynamic" : "";
    return title;
}

}  // namespace aclbench
