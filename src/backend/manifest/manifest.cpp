#include "backend/manifest/manifest.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "op/schema.h"
#include "sweep/keys.h"
#include "yaml/scalars.h"
#include "yaml/text_file.h"

namespace aclbench::manifest {
namespace {

using Use = Expression::Use;

constexpr int64_t format_version = 1;

/// A key with nothing after it is the same as none.
void drop_empty_keys(YamlNode& mapping, const std::vector<std::string>& known, std::string_view what) {
    if (const YamlNode* function = mapping.find("kernel")) {
        function->fail(fmt::format(
            "{} has no key 'kernel'; the function's name goes under 'entry', and a window's size under 'accepts'",
            what));
    }
    mapping.expect_keys(known, what);
    for (auto index = std::ssize(mapping.keys); index-- > 0;) {
        if (mapping.items[index].is(YamlNode::Kind::null)) {
            mapping.keys.erase(mapping.keys.begin() + index);
            mapping.items.erase(mapping.items.begin() + index);
        }
    }
}

YamlNode read_document(const std::string& path) {
    const std::string text = read_text_file(path);
    std::vector<YamlNode> documents;
    try {
        documents = parse_yaml(text, path);
    } catch (const InputError& error) {
        const std::string_view cause = std::string_view(error.what()).substr(path.size());
        const auto mentions = [&](const char* words) { return cause.find(words) != std::string_view::npos; };
        if (mentions("YAML tag") || mentions("not valid YAML") || mentions("is missing") || mentions("a key is")) {
            throw InputError(fmt::format("{}; {}", error.what(), quoting_advice));
        }
        throw;
    }
    if (documents.empty()) {
        throw InputError(fmt::format("{}:1: the manifest is empty; `aclbench new opencl` writes one", path));
    }
    if (documents.size() > 1) {
        documents[1].fail("a manifest is one document; give each kernel its own file");
    }
    return std::move(documents.front());
}

const YamlNode& needed(const YamlNode& owner, const char* key, const char* meaning) {
    const YamlNode* node = owner.find(key);
    if (node == nullptr) {
        owner.fail(fmt::format("the key '{}' is missing: {}", key, meaning));
    }
    return *node;
}

const YamlNode& key_node(const YamlNode& owner, std::string_view key) {
    return *std::ranges::find(owner.keys, key, &YamlNode::text);
}

void expect_names(const YamlNode& node, const char* example) {
    if (!node.is(YamlNode::Kind::mapping)) {
        node.fail(fmt::format("expected a mapping such as {}, but this is {}", example, node.shown()));
    }
    std::ranges::for_each(node.keys, expect_identifier);
}

std::vector<Tunable> read_tunables(const YamlNode& node, Variables& variables, ProgramRule& program) {
    constexpr size_t most_values = 4096;
    expect_names(node, "{TILE: [8, 16]}");
    std::vector<Tunable> tunables;
    for (size_t index = 0; index < node.keys.size(); ++index) {
        Tunable tunable{node.keys[index].text, {}};
        for (const YamlNode& item : flat_items(node.items[index])) {
            const IntegerRange range = read_range(item, tunable.name);
            tunable.values.push_back(range.first);
            while (tunable.values.back() < range.last && tunable.values.size() <= most_values) {
                tunable.values.push_back(tunable.values.back() + 1);
            }
        }
        if (tunable.values.empty() || tunable.values.size() > most_values) {
            node.keys[index].fail(fmt::format("{} needs 1 to {} values", tunable.name, most_values));
        }
        variables.define(tunable.name,
                         {Type::integer, [name = tunable.name, first = tunable.values.front()](const Scope& scope) {
                              const Value* chosen = scope.tuning.find(name);
                              return chosen != nullptr ? chosen->integer() : first;
                          }});
        program.define_variable(node.keys[index], variables);
        tunables.push_back(std::move(tunable));
    }
    return tunables;
}

void read_named_values(const YamlNode& node, Variables& variables) {
    constexpr size_t most_names = 256;
    expect_names(node, "{rows: dst_count / dst_shape0}");
    if (node.keys.size() > most_names) {
        node.fail(fmt::format("let takes at most {} names", most_names));
    }
    for (size_t index = 0; index < node.keys.size(); ++index) {
        const std::string& name = node.keys[index].text;
        // Shared and remembered, or a chain of names that each use the last twice would take exponential time.
        const auto meaning = std::make_shared<const Expression>(node.items[index], variables, Use::anything);
        variables.define(name, {meaning->term().type, [name, meaning](const Scope& scope) {
                                    if (!scope.remembered.contains(name)) {
                                        scope.remembered.emplace(name, meaning->term().value(scope));
                                    }
                                    return scope.remembered.at(name);
                                }});
    }
}

std::vector<PaddingRule> read_padding(const YamlNode& node, const Variables& variables) {
    const std::vector<std::string> names = padding_side_names();
    std::vector<PaddingRule> rules;
    const auto add = [&](const std::string& tensor, const YamlNode& wanted) {
        for (const PaddingSide& side : padding_sides) {
            if (const YamlNode* elements = wanted.find(side.name)) {
                rules.push_back({tensor, side.amount, Expression(*elements, variables, Use::integer)});
            }
        }
    };
    if (lowercase(node.text) == "none") {
        return rules;
    }
    std::vector<std::string> known = variables.tensor_names();
    known.insert(known.end(), names.begin(), names.end());
    node.expect_keys(known, "padding");
    for (const std::string& tensor : variables.tensor_names()) {
        add(tensor, node);
        if (const YamlNode* own = node.find(tensor)) {
            own->expect_keys(names, "a tensor's padding");
            add(tensor, *own);
        }
    }
    return rules;
}

void read_liberties(const YamlNode& node, const Variables& variables, Manifest& manifest) {
    node.expect_keys({"overread_bytes", "padding_write", "input_padding_write", "accumulator", "error_factor",
                      "zero_tail_lanes", "input_rounding"},
                     "allow");
    if (const YamlNode* bytes = node.find("overread_bytes")) {
        manifest.overread_bytes.emplace(*bytes, variables, Use::integer);
    }
    if (const YamlNode* flag = node.find("input_padding_write")) {
        manifest.liberties.input_padding_write = read_boolean(*flag, "input_padding_write");
    }
    if (const YamlNode* flag = node.find("padding_write")) {
        manifest.liberties.padding_write = read_boolean(*flag, "padding_write");
    }
    if (const YamlNode* type = node.find("accumulator")) {
        const std::optional<DType> dtype = parse_dtype(type->text);
        if (!dtype || !is_float(*dtype) || is_f8(*dtype)) {
            type->fail(fmt::format("accumulator is f32, f16, bf16 or f64, but this is {}", type->shown()));
        }
        manifest.liberties.accumulator = *dtype;
    }
    if (const YamlNode* flag = node.find("zero_tail_lanes")) {
        manifest.liberties.zero_tail_lanes = read_boolean(*flag, "zero_tail_lanes");
    }
    if (const YamlNode* type = node.find("input_rounding")) {
        const std::optional<DType> rounding = parse_rounding_type(type->text);
        if (!rounding) {
            type->fail(fmt::format("input_rounding is tf32, f16, bf16 or q8_0, but this is {}", type->shown()));
        }
        manifest.liberties.input_rounding = *rounding;
    }
    if (const YamlNode* factor = node.find("error_factor")) {
        manifest.liberties.error_factor = read_real(*factor, "error_factor");
        if (manifest.liberties.error_factor < 1) {
            factor->fail(fmt::format("error_factor is at least 1, but this is {}", factor->shown()));
        }
    }
}

void read_rules_and_liberties(const YamlNode& root, const Variables& variables, Manifest& manifest) {
    if (const YamlNode* rules = root.find("require")) {
        for (const YamlNode& rule : flat_items(*rules)) {
            manifest.rules.emplace_back(rule, variables, Use::condition);
        }
    }
    if (const YamlNode* allow = root.find("allow")) {
        read_liberties(*allow, variables, manifest);
    }
}

std::vector<Expression> read_sizes(const YamlNode& node, const char* key, const Variables& variables) {
    std::vector<Expression> sizes;
    for (const YamlNode& size : flat_items(node)) {
        sizes.emplace_back(size, variables, Use::integer);
    }
    if (sizes.empty() || sizes.size() > 3) {
        node.fail(fmt::format("{} takes one to three sizes, but is given {}", key, sizes.size()));
    }
    return sizes;
}

DeviceApi read_language(const YamlNode& root) {
    if (const YamlNode* language = root.find("language")) {
        return read_word(*language, "language", {"opencl", "cuda"}) == "cuda" ? DeviceApi::cuda : DeviceApi::opencl;
    }
    const YamlNode* source = root.find("source");
    return source != nullptr && source->text.ends_with(".cu") ? DeviceApi::cuda : DeviceApi::opencl;
}

/// Adds the keys that say how one kernel is launched.
std::vector<std::string> with_launch_keys(DeviceApi api, std::vector<std::string> keys = {}) {
    if (api == DeviceApi::cuda) {
        keys.insert(keys.end(), {"entry", "args", "grid", "block", "shared"});
    } else {
        keys.insert(keys.end(), {"entry", "args", "global", "local"});
    }
    return keys;
}

/// Like `drop_empty_keys`, and it explains a key of the other language.
void expect_launch_keys(YamlNode& mapping, const std::vector<std::string>& known, DeviceApi api,
                        std::string_view what) {
    const bool is_cuda = api == DeviceApi::cuda;
    for (const std::string& key : with_launch_keys(is_cuda ? DeviceApi::opencl : DeviceApi::cuda)) {
        if (mapping.find(key) != nullptr && std::ranges::count(known, key) == 0) {
            key_node(mapping, key)
                .fail(fmt::format(
                    "'{}' is for {}", key,
                    is_cuda ? "OpenCL; a CUDA kernel has 'grid', in blocks, and 'block', in threads"
                            : "CUDA, which needs 'language: cuda'; an OpenCL kernel has 'global' and 'local'"));
        }
    }
    drop_empty_keys(mapping, known, what);
}

LaunchRule read_launch(const YamlNode& node, ProgramRule program, const ArgumentContext& context) {
    const Variables& variables = context.variables;
    if (!program.has_source()) {
        needed(node, "source", context.api == DeviceApi::cuda ? "the .cu file" : "the .cl file");
    }
    const YamlNode& entry = needed(node, "entry", "the kernel function's name");
    LaunchRule launch{std::move(program), Template(entry, variables), Condition(node, variables)};
    launch.entry_location = entry.location();
    if (const YamlNode* once = node.find("once")) {
        launch.once = read_boolean(*once, "once");
    }
    for (const YamlNode& argument : flat_items(needed(node, "args", "the kernel's arguments, in order"))) {
        launch.arguments.push_back(read_argument(argument, context));
    }
    launch.arguments_location = key_node(node, "args").location();
    if (context.api == DeviceApi::cuda) {
        launch.global = read_sizes(needed(node, "grid", "one to three numbers of blocks"), "grid", variables);
        launch.local = read_sizes(needed(node, "block", "one to three numbers of threads"), "block", variables);
        if (const YamlNode* shared = node.find("shared")) {
            launch.shared_bytes.emplace(*shared, variables, Use::integer);
        }
        return launch;
    }
    launch.global = read_sizes(needed(node, "global", "one to three numbers of work-items"), "global", variables);
    if (const YamlNode* local = node.find("local")) {
        launch.local = read_sizes(*local, "local", variables);
        if (launch.local.size() != launch.global.size()) {
            local->fail(fmt::format("local has {}, but global has {}", plural(std::ssize(launch.local), "size"),
                                    launch.global.size()));
        }
    }
    return launch;
}

std::vector<LaunchRule> read_launches(const YamlNode& root, const ProgramRule& program, const Variables& variables,
                                      DeviceApi api) {
    const ArgumentContext context{variables, root.find("workspace") != nullptr, api};
    const YamlNode* listed = root.find("launches");
    if (listed == nullptr) {
        return {read_launch(root, program, context)};
    }
    for (const std::string& key : with_launch_keys(api)) {
        if (root.find(key) != nullptr) {
            key_node(root, key).fail(fmt::format("with 'launches', each launch gives its own '{}'", key));
        }
    }
    std::vector<LaunchRule> launches;
    for (YamlNode& node : flat_items(*listed)) {
        expect_launch_keys(node, with_launch_keys(api, {"once", "when", "source", "options", "defines"}), api,
                           "a launch");
        ProgramRule own = program;
        own.read(node, variables);
        launches.push_back(read_launch(node, std::move(own), context));
    }
    if (std::ranges::all_of(launches, &LaunchRule::once)) {
        listed->fail("launches needs one that is not 'once', to compute the output");
    }
    return launches;
}

}  // namespace

Manifest read_terms(const YamlNode& root, const Operator& op) {
    Manifest manifest{{}, &op, Claims(root.find("accepts"), nullptr, op)};
    read_rules_and_liberties(root, Variables(op), manifest);
    return manifest;
}

Manifest read_manifest(const std::string& path, const Catalogue& catalogue) {
    YamlNode root = read_document(path);
    // Before the keys, since a later version may have others.
    if (const YamlNode* version = root.find("version");
        version != nullptr && read_real(*version, "version") != format_version) {
        version->fail(fmt::format("this aclbench reads manifests of version {}, but this is {}", format_version,
                                  version->shown()));
    }
    if (root.find("sweeps") != nullptr || root.find("shape") != nullptr || root.find("cases") != nullptr) {
        root.fail("this is a sweep, and --backend takes a kernel's manifest");
    }
    const DeviceApi api = read_language(root);
    const std::vector<std::string> known =
        with_launch_keys(api, {"version", "name", "op", "language", "source", "options", "accepts", "require", "let",
                               "defines", "launches", "workspace", "padding", "tune", "allow", "format"});
    root.drop_anchor_holders(known);
    expect_launch_keys(root, known, api, "a manifest");

    const Operator& op = read_operator(needed(root, "op", "the operator"), catalogue);
    const std::string name = root.find("name") != nullptr ? read_text(*root.find("name"), "name") : "";
    Manifest manifest{!name.empty() ? name : std::filesystem::path(path).stem().string(), &op,
                      Claims(root.find("accepts"), root.find("format"), op), api};

    Variables variables(op);
    ProgramRule program(std::filesystem::path(path).parent_path());
    if (const YamlNode* tune = root.find("tune")) {
        manifest.tunables = read_tunables(*tune, variables, program);
    }
    if (const YamlNode* let = root.find("let")) {
        read_named_values(*let, variables);
    }
    read_rules_and_liberties(root, variables, manifest);
    if (const YamlNode* padding = root.find("padding")) {
        manifest.padding = read_padding(*padding, variables);
    }
    if (const YamlNode* workspace = root.find("workspace")) {
        manifest.workspace.emplace(*workspace, variables, Use::integer);
    }
    program.read(root, variables);
    manifest.launches = read_launches(root, program, variables, api);
    return manifest;
}

}  // namespace aclbench::manifest
