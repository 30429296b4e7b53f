#include "import/benchdnn_descriptor.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/arithmetic.h"
#include "base/text.h"
#include "import/onnx/axes.h"
#include "import/onnx/products.h"
#include "import/onnx/window.h"

namespace aclbench {
namespace {

constexpr int64_t largest_field = 1'000'000'000;

void read_descriptor_name(std::string name, Descriptor& descriptor) {
    std::erase(name, '"');
    if (const size_t star = name.rfind('*'); star != std::string::npos && star + 1 < name.size() &&
                                             name.find_first_not_of("0123456789", star + 1) == std::string::npos) {
        const auto error = std::from_chars(&name[star + 1], name.data() + name.size(), descriptor.count).ec;
        require(error == std::errc() && descriptor.count >= 1 && descriptor.count <= 1'000'000,
                "the count after '*' is from 1 to 1000000");
        name.resize(star);
    }
    descriptor.name = name;
}

Descriptor parse_shapes(const std::string& word) {
    const size_t name = std::min(word.find_first_of("nN"), word.size());
    std::string sizes = lowercase(word.substr(0, name));
    std::erase(sizes, '_');
    Descriptor descriptor{.shapes = {{}}};
    const char* end = sizes.data() + sizes.size();
    for (const char* at = sizes.data();; ++at) {
        int64_t extent = -1;
        at = std::from_chars(at, end, extent).ptr;
        require(extent >= 0 && extent <= largest_field && (at == end || *at == 'x' || *at == ':'),
                "a matmul is written as MxK:KxN, with numbers up to {}", largest_field);
        descriptor.shapes.back().push_back(extent);
        if (at == end) {
            break;
        }
        descriptor.shapes.resize(descriptor.shapes.size() + (*at == ':' ? 1 : 0));
    }
    read_descriptor_name(word.substr(std::min(name + 1, word.size())), descriptor);
    return descriptor;
}

struct DescribedAxis {
    int64_t input = 1;
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;
    int64_t after = 0;
};

DescribedAxis described_axis(const Descriptor& given, const std::string& name) {
    DescribedAxis axis{given.get("i" + name, 0), given.get("k" + name, 0), given.get("s" + name, 1),
                       given.get("d" + name, 0) + 1};
    require(axis.input > 0 && axis.kernel > 0, "it needs both i{0} and k{0}", name);
    const int64_t reach = (axis.kernel - 1) * axis.dilation + 1;
    const int64_t outputs = given.get("o" + name, 0);
    const int64_t border = (outputs - 1) * axis.stride + reach - axis.input;
    axis.before = axis.after = given.get("p" + name, outputs > 0 ? border / 2 : 0);
    if (outputs == 0) {
        return axis;
    }
    // Up to stride - 1 more elements at the end are never read, so an even border is kept where it gives as many
    // outputs. A negative border means rows that are never read, which the case does without.
    const int64_t least_after = border - axis.before;
    axis.after = std::clamp(std::max<int64_t>(axis.before, 0), least_after, least_after + axis.stride - 1);
    if (axis.after != axis.before && axis.after >= 0) {
        axis.after = std::max<int64_t>(least_after, 0);
    }
    for (int64_t* side : {&axis.before, &axis.after}) {
        axis.input += std::min<int64_t>(*side, 0);
        *side = std::max<int64_t>(*side, 0);
    }
    return axis;
}

struct DescribedWindow {
    Dims shape;
    OnnxWindow window = {};
};

/// An axis that is left out copies the one before it. A depth that changes nothing is dropped.
DescribedWindow described_window(const Descriptor& given) {
    DescribedWindow described{{given.get("mb", 2), given.get("ic", 0)}};
    std::optional<DescribedAxis> axis;
    for (const std::string name : {"d", "h", "w"}) {
        axis = given.has_axis(name) ? described_axis(given, name) : axis;
        if (axis && (name != "d" || axis->input > 1 || axis->before + axis->after > 0 || axis->kernel > 1)) {
            described.shape.push_back(axis->input);
            described.window.kernel.push_back(axis->kernel);
            described.window.strides.push_back(axis->stride);
            described.window.dilations.push_back(axis->dilation);
            described.window.before.push_back(axis->before);
            described.window.after.push_back(axis->after);
        }
    }
    require(axis.has_value(), "it needs ih and kh, or iw and kw");
    return described;
}

void require_channels(const Descriptor& given) {
    require(given.fields.contains("ic") && given.fields.contains("oc"), "it needs both ic and oc");
}

}  // namespace

bool Descriptor::has_axis(const std::string& axis) const {
    return get("i" + axis, 0) + get("o" + axis, 0) + get("k" + axis, 0) + get("d" + axis, 0) > 0 ||
           get("p" + axis, 0) > 0 || get("s" + axis, 1) != 1;
}

Descriptor parse_descriptor(const std::string& word) {
    static const std::vector<std::string> known{"g",  "mb", "ic", "oc", "id", "ih", "iw", "od", "oh", "ow", "kd",
                                                "kh", "kw", "sd", "sh", "sw", "pd", "ph", "pw", "dd", "dh", "dw"};
    const std::string lower = lowercase(word);
    if (std::isdigit(static_cast<unsigned char>(word[0])) != 0) {
        return parse_shapes(word);
    }
    Descriptor descriptor;
    for (size_t at = 0; (at = lower.find_first_not_of('_', at)) != std::string::npos;) {
        if (lower[at] == 'n' && !descriptor.fields.empty()) {
            read_descriptor_name(word.substr(at + 1), descriptor);
            break;
        }
        const size_t digits = std::min(lower.find_first_of("-0123456789", at), lower.size());
        const std::string field = lower.substr(at, std::min<size_t>(digits - at, 20));
        require(std::count(known.begin(), known.end(), field) > 0,
                "'{}' is no field of a descriptor such as mb1ic64ih56oc64kh3ph1; {}", field, suggestion(field, known));
        int64_t number = -1;
        at = std::from_chars(lower.data() + digits, lower.data() + lower.size(), number).ptr - lower.data();
        const int64_t least = field[0] == 'p' || field[0] == 'd' ? 0 : 1;
        require(number >= least && number <= largest_field, "{} needs a number from {} to {}", field, least,
                largest_field);
        require(descriptor.fields.emplace(field, number).second, "{} is repeated; give it once", field);
    }
    return descriptor;
}

Value convolution_keys(const Descriptor& given) {
    require_channels(given);
    const DescribedWindow described = described_window(given);
    return convolution_keys(described.shape, described.window, given.get("oc", 0), given.get("g", 1));
}

Value pooling_keys(const Descriptor& given) {
    require(given.fields.contains("ic") && !given.fields.contains("oc") && !given.fields.contains("g"),
            "a pooling needs ic, and has neither oc nor g; put --conv before a convolution");
    const DescribedWindow described = described_window(given);
    return described.shape.size() == 5 ? volume_window_keys("pool3d", described.shape, described.window)
                                       : image_window_keys("pool2d", described.shape, described.window);
}

Value inner_product_keys(const Descriptor& given) {
    require_channels(given);
    for (const auto& [field, number] : given.fields) {
        require(field == "mb" || field == "oc" || field[0] == 'i',
                "an inner product has no {}; put --conv before a convolution", field);
    }
    const int64_t depth = given.get("id", 1);
    const int64_t height = given.get("ih", depth);
    return Value::mapping({{"op", "matmul"},
                           {"m", given.get("mb", 2)},
                           {"n", given.get("oc", 0)},
                           {"k", element_count({given.get("ic", 0), depth, height, given.get("iw", height)})},
                           {"transpose_b", true},
                           {"constant_b", true}});
}

Value matmul_keys(const Descriptor& given, bool& copies_operand) {
    require(given.shapes.size() == 2 || given.shapes.size() == 3, "a matmul is written as MxK:KxN");
    const Dims& a = given.shapes[0];
    const Dims& b = given.shapes[1];
    require(a.size() >= 2 && a.size() == b.size(), "both shapes of a matmul need the same number of axes, at least 2");
    const MatrixBatch batch = matrix_batch(a, b);
    require(given.shapes.size() == 2 || given.shapes[2] == batch.result, "the product has the shape {}, not {}",
            format_shape(batch.result), format_shape(given.shapes.back()));
    copies_operand = element_count(batch.first) != element_count(a) || element_count(batch.second) != element_count(b);
    return batch.keys;
}

}  // namespace aclbench
