#include <algorithm>
#include <cfloat>
#include <filesystem>

#include "base/text.h"
#include "op/schema.h"
#include "sweep/key_reader.h"
#include "sweep/keys.h"
#include "yaml/scalars.h"

namespace aclbench {
namespace {

bool is_among(const std::string& name, const std::vector<std::string>& names) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

enum class Tensors { all, inputs, outputs };

Choices per_tensor(const KeyReader& reader, const YamlNode& node, const std::string& what, Tensors tensors,
                   const KeyReader::Read& read_one) {
    std::vector<std::string> names = tensor_names(reader.op, {});
    const std::vector<std::string> outputs = output_names(reader.op);
    if (tensors != Tensors::all) {
        std::erase_if(names,
                      [&](const std::string& name) { return is_among(name, outputs) == (tensors == Tensors::inputs); });
    }
    if (!node.is(YamlNode::Kind::mapping)) {
        node.fail(fmt::format("{0} is given for each tensor, as in {0}: {{{1}: ...}}, but this is {2}", what, names[0],
                              node.shown()));
    }
    std::vector<Choices::Field> fields;
    for (size_t index = 0; index < node.keys.size(); ++index) {
        const YamlNode& name = node.keys[index];
        if (is_among(name.text, names)) {
            fields.push_back({{name.text}, reader.sweep(node.items[index], what, read_one)});
        } else if (is_among(name.text, outputs)) {
            name.fail(fmt::format("{} is for inputs; the values that {} must have go in expect", what, name.text));
        } else if (!is_among(name.text, reader.foreign_tensors)) {
            name.fail(fmt::format("{0} names {1}s, and {2} has no {1} {3}; {4}", what,
                                  tensors == Tensors::outputs ? "output" : "tensor", reader.op.name, name.shown(),
                                  key_advice(name.text, names)));
        }
    }
    return Choices::mapping_of(fields);
}

/// `padding: 1` and `padding: same` are how other frameworks spell a window's border.
void refuse_border_as_padding(const Operator& op, const YamlNode& node) {
    const bool is_number = node.text.find_first_of("0123456789") != std::string::npos;
    for (const Key& key : op.keys) {
        if (key.kind == KeyKind::border && (is_number || match_word(node, key.words))) {
            node.fail(
                fmt::format("padding says how tensors lie in memory, and cannot be {}; did you mean '{}', the "
                            "window's border?",
                            node.shown(), key.name));
        }
    }
    if (is_number) {
        node.fail(fmt::format("padding cannot be {}; name the sides, as in {{left: 1, right: 2}}", node.shown()));
    }
}

Choices read_padding_word(const KeyReader& reader, const YamlNode& node, const std::vector<std::string>& words) {
    refuse_border_as_padding(reader.op, node);
    const std::string word = read_word(node, "padding", words);
    if (word == "auto") {
        return Choices::mapping_of({{{"left", "top", "bottom"}, Choices::one(4)}, {{"right"}, Choices::one(36)}});
    }
    return word == "none" ? Choices::mapping_of({}) : Choices::one(word);
}

/// Sides, or an explicit view.
Choices read_placement(const KeyReader& reader, const YamlNode& node) {
    if (!node.is(YamlNode::Kind::mapping)) {
        return read_padding_word(reader, node, {"none", "auto", "random"});
    }
    std::vector<Choices::Field> fields;
    if (const YamlNode* strides = node.find("strides")) {
        node.expect_keys({"strides", "offset"}, "a view");
        fields.push_back({{"strides"}, reader.sweep_lists(*strides, "strides", [](const YamlNode& stride) {
                              return read_integers(stride, "strides", 0);
                          })});
    } else {
        node.expect_keys({"left", "right", "top", "bottom", "offset", "strides"}, "a tensor's padding");
    }
    for (const std::string& side : padding_side_names()) {
        if (const YamlNode* given = node.find(side)) {
            fields.push_back(
                {{side}, reader.sweep(*given, side, [&](const YamlNode& one) { return read_integers(one, side, 0); })});
        }
    }
    return Choices::mapping_of(fields);
}

Choices read_scale(const YamlNode& node) {
    Choices scales = read_reals(node, "scale");
    if (const double scale = scales.at(0).real(); scale < FLT_MIN || scale > FLT_MAX) {
        node.fail(fmt::format("scale is a positive 32-bit float, but this is {}", node.shown()));
    }
    return scales;
}

Choices read_quantization(const KeyReader& reader, const YamlNode& node) {
    node.expect_keys({"scale", "zero_point"}, "a tensor's quant");
    std::vector<Choices::Field> fields;
    if (const YamlNode* scale = node.find("scale")) {
        if (is_tuple(*scale) && !scale->text.starts_with('(')) {
            read_scale(*scale);  // 0,02 is a decimal comma, not two scales.
        }
        fields.push_back({{"scale"}, reader.sweep_lists(*scale, "scale", read_scale)});
    }
    if (const YamlNode* zero_point = node.find("zero_point")) {
        fields.push_back({{"zero_point"}, reader.sweep(*zero_point, "zero_point", [](const YamlNode& one) {
                              return read_integers(one, "zero_point", INT32_MIN, INT32_MAX);
                          })});
    }
    return Choices::mapping_of(fields);
}

Choices read_distribution(const KeyReader& reader, const YamlNode& node) {
    node.expect_keys({"constant", "range"}, "a tensor's fill");
    if (node.keys.size() != 1) {
        node.fail("a tensor's fill is either {constant: 1} or {range: [0, 1]}");
    }
    const std::string& kind = node.keys[0].text;
    const auto number = [&](const YamlNode& one) { return read_reals(one, kind); };
    if (kind == "constant") {
        return Choices::mapping_of({{{kind}, reader.sweep(node.items[0], kind, number)}});
    }
    const Choices ranges = reader.sweep_lists(node.items[0], kind, number);
    for (const Choices& range : ranges.alternatives()) {
        const Value::List first = range.at(0).list();
        if (first.size() != 2 || range.at(range.size() - 1).list()[0].real() > first[1].real()) {
            node.items[0].fail("range is the lowest value and then the highest, as in range: [0, 1]");
        }
    }
    return Choices::mapping_of({{{kind}, ranges}});
}

Choices read_path(const KeyReader& reader, const YamlNode& node) {
    if (!node.is(YamlNode::Kind::scalar)) {
        node.fail(fmt::format("this should be the path of a .npy file, but it is {}", node.shown()));
    }
    const std::filesystem::path typed = std::filesystem::path(reader.folder) / node.text;
    std::error_code error;
    const std::filesystem::path path = std::filesystem::canonical(typed, error);
    if (error || !std::filesystem::is_regular_file(path, error)) {
        node.fail(fmt::format("cannot read {}: {}; paths start at the sweep file's folder", typed.string(),
                              error ? error.message() : "it is not a file"));
    }
    return Choices::one(path.string());
}

Choices read_tag(const YamlNode& node) {
    const std::string word = lowercase(read_text(node, "format"));
    if (word == "nchw" || word == "nhwc") {
        node.fail(fmt::format("format is a tag such as aBcd4b; write layout: {}, or the tag {}", word,
                              word == "nchw" ? "abcd" : "acdb"));
    }
    if (const Status status = verdict_of([&] { Format::parse(node.text); }); !status.ok() && word != "none") {
        node.fail(fmt::format("format cannot be {}: {}", node.shown(), status.reason()));
    }
    return Choices::one(word == "none" ? word : Format::parse(node.text).tag());
}

}  // namespace

Choices read_padding(const KeyReader& reader, const YamlNode& node) {
    if (!node.is(YamlNode::Kind::mapping)) {
        return read_padding_word(reader, node, {"none", "auto", "random", "edge"});
    }
    const std::vector<std::string> tensors = tensor_names(reader.op, {});
    if (node.find("strides") != nullptr) {
        node.fail(fmt::format("strides belong to one tensor, as in padding: {{{}: {{strides: [8, 1]}}}}", tensors[0]));
    }
    size_t sides = 0;
    for (const YamlNode& key : node.keys) {
        if (is_among(key.text, padding_side_names())) {
            ++sides;
        } else if (!is_among(key.text, tensors) && !is_among(key.text, reader.foreign_tensors)) {
            std::vector<std::string> known = padding_side_names();
            known.insert(known.end(), tensors.begin(), tensors.end());
            key.fail(fmt::format("padding names sides or tensors of {}, and {} is neither; {}", reader.op.name,
                                 key.shown(), key_advice(key.text, known)));
        }
    }
    if (sides == node.keys.size()) {
        return read_placement(reader, node);
    }
    if (sides > 0) {
        node.fail("padding names both sides and tensors; put the sides under each tensor that has them");
    }
    return per_tensor(reader, node, "padding", Tensors::all,
                      [&](const YamlNode& one) { return read_placement(reader, one); });
}

Choices read_quant(const KeyReader& reader, const YamlNode& node) {
    return per_tensor(reader, node, "quant", Tensors::all,
                      [&](const YamlNode& one) { return read_quantization(reader, one); });
}

Choices read_fill(const KeyReader& reader, const YamlNode& node) {
    return per_tensor(reader, node, "fill", Tensors::inputs,
                      [&](const YamlNode& one) { return read_distribution(reader, one); });
}

Choices read_data(const KeyReader& reader, const YamlNode& node) {
    return per_tensor(reader, node, "data", Tensors::inputs,
                      [&](const YamlNode& one) { return read_path(reader, one); });
}

Choices read_expect(const KeyReader& reader, const YamlNode& node) {
    const std::vector<std::string> outputs = output_names(reader.op);
    if (node.is(YamlNode::Kind::mapping) || outputs.size() > 1) {
        return per_tensor(reader, node, "expect", Tensors::outputs,
                          [&](const YamlNode& one) { return read_path(reader, one); });
    }
    return read_path(reader, node);
}

Choices read_dtypes(const KeyReader& reader, const YamlNode& node) {
    const auto read_one = [](const YamlNode& one) { return Choices::one(dtype_name(read_dtype(one))); };
    return node.is(YamlNode::Kind::mapping) ? per_tensor(reader, node, "dtype", Tensors::all, read_one)
                                            : read_one(node);
}

Choices read_format(const KeyReader& reader, const YamlNode& node) {
    return node.is(YamlNode::Kind::mapping) ? per_tensor(reader, node, "format", Tensors::all, read_tag)
                                            : read_tag(node);
}

}  // namespace aclbench
