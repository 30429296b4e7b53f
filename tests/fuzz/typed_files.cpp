// The files and options that users type.

#include "backend/fingerprint.h"
#include "backend/manifest/manifest_backend.h"
#include "backend/registry.h"
#include "expression/expression.h"
#include "op/launcher.h"
#include "op/schema.h"
#include "ops/catalogue.h"
#include "parsers.h"
#include "session/known_failures.h"
#include "sweep/case_stream.h"
#include "sweep/grid.h"
#include "sweep/pinned_keys.h"
#include "sweep/resolve.h"
#include "tensor/format.h"
#include "tune/applied_tuning.h"
#include "tune/tuning_file.h"

namespace aclbench::fuzz {
namespace {

std::vector<Case> few_cases(const SweepSelection& selection) {
    constexpr double most_cells = 8;  // More would only repeat the same code.
    double cells = 0;
    for (const Grid& grid : read_grids(selection, built_in_catalogue())) {
        cells += static_cast<double>(grid.size());
    }
    std::vector<Case> cases;
    if (cells <= most_cells) {
        CaseStream stream(selection, built_in_catalogue());
        while (std::optional<Case> made = stream.next()) {
            cases.push_back(std::move(*made));
        }
    }
    return cases;
}

void expect_cases_read_back(const SweepSelection& selection) {
    for (const Case& made : few_cases(selection)) {
        const std::string line = made.mapping.to_yaml();
        if (read_back(line).id != made.id) {
            throw std::logic_error(line + " reads back as another case");
        }
        if (made.validity.ok()) {
            problem_title(*made.op, made.problem);
            made.op->flops(made.problem);
            made.problem.bytes();
        }
    }
}

const Case& sample_case() {
    static const Case sample = read_back("{op: conv2d, shape: 1x4x9x8, out_channels: 6, kernel: 3, padding: auto}");
    return sample;
}

/// Enough of a GPU for a manifest to plan its launches.
class PlanningDevice final : public Device, public Launcher {
public:
    explicit PlanningDevice(DeviceApi api) {
        info_.api = api;
        info_.memory_bytes = info_.max_buffer_bytes = int64_t{1} << 32;
        info_.max_work_group_size = 256;
        info_.max_work_item_sizes = {256, 256, 64};
        info_.local_memory_bytes = 1 << 15;
        info_.has_image_from_buffer = true;
        info_.image_pitch_alignment_pixels = info_.image_base_alignment_pixels = 4;
        info_.max_image_width = info_.max_image_height = 1 << 14;
    }

    const DeviceInfo& info() const override { return info_; }
    std::unique_ptr<Buffer> allocate(const BufferRequest& /*request*/) override { return nullptr; }
    void finish() override {}
    double time(const std::function<void()>& /*work*/) override { return 0; }
    Launcher* launcher() override { return this; }
    std::unique_ptr<Kernel> instantiate(const LaunchPlan& /*plan*/) override { return nullptr; }
    std::vector<std::string> parameters_of(const Launch& /*launch*/) override { return {}; }
    bool can_build(const ProgramSource& /*program*/) override { return true; }

private:
    DeviceInfo info_;
};

}  // namespace

void sweep(const std::string& input) {
    SweepSelection selection;
    selection.cases = {input};
    expect_cases_read_back(selection);
}

void options(const std::string& input) {
    const std::vector<std::string> parts = parts_of(input, 3);
    expect_cases_read_back(
        {{}, {sample_case().mapping.to_yaml()}, {parts.begin() + 2, parts.end()}, parts[0], parts[1]});
}

/// Each part is the value of one `hunt --set`.
void pinned_keys(const std::string& input) {
    static const Case permute = read_back("{op: permute, shape: 2x3x4, perm: [2, 0, 1]}");
    const Case& drawn = input.size() % 4 == 0 ? permute : sample_case();
    Value keys = drawn.mapping;
    Random random(input.size());
    PinnedKeys(parts_of(input, 1), *drawn.op).draw(keys, random);
    resolve_case(keys, built_in_catalogue(), 0);
}

void backend_option(const std::string& input) {
    DeviceInfo device;
    device.name = "Mali-G78";
    select_devices(parse_backend(input).device, {device, device});
}

void expression(const std::string& input) {
    using expression::Expression;
    static const expression::Variables variables(*sample_case().op);
    const DeviceInfo device;
    const Value no_tuning;
    const expression::Scope scope{sample_case().problem, device, no_tuning};
    YamlNode node;
    node.kind = YamlNode::Kind::scalar;
    node.text = input;
    if (input.find('$') != std::string::npos) {
        expression::Template(node, variables).expand(scope);
    } else {
        Expression(node, variables, static_cast<Expression::Use>(input.size() % 4)).spelled(scope);
    }
}

/// The parts are the manifest, its source and a case.
void manifest(const std::string& input) {
    const std::vector<std::string> parts = parts_of(input, 3);
    scratch_file("kernel.cl", parts[1]);
    scratch_file("kernel.cu", parts[1]);
    const std::string path = scratch_file("kernel.yaml", parts[0]);
    const std::unique_ptr<Backend> backend = load_manifest(path, built_in_catalogue());
    backend_fingerprint({BackendSpec::Kind::manifest, path, ""});
    PlanningDevice device(backend->api());
    backend->set_up(device);
    SweepSelection selection;
    selection.cases = {parts[2]};
    for (const Case& made : few_cases(selection)) {
        if (made.validity.ok() && !backend->implementations(made.op->name).empty()) {
            Variant variant{"default"};
            for (const Tunable& tunable : backend->tunables(made.problem, variant.impl)) {
                variant.tuning.set(tunable.name, tunable.values.at(0));
            }
            static_cast<void>(backend->validate(made.problem, variant));
            backend->own_formats(made.problem);
        }
    }
}

void python_imports(const std::string& input) {
    scratch_file("package/__init__.py", "from . import kernel");
    backend_fingerprint({BackendSpec::Kind::python, scratch_file("package/kernel.py", input), ""});
}

void known_failures(const std::string& input) {
    for (const KnownFailure& known : read_known_failures(scratch_file("known.yaml", input), built_in_catalogue())) {
        known.matches(sample_case());
    }
}

void tuning(const std::string& input) {
    const std::string path = scratch_file("tuning.yaml", input);
    const size_t entries = read_tuning(path).size();
    try {
        update_tuning(path, [](Tuning& /*unchanged*/) {});
        require(read_tuning(path).size() == entries, "it has other entries");
    } catch (const std::runtime_error& error) {
        throw std::logic_error(fmt::format("a tuning file does not survive being rewritten: {}", error.what()));
    }
}

void tuning_option(const std::string& input) {
    AppliedTuning("{" + input).fingerprint();
}

void format_tag(const std::string& input) {
    if (const Format format = Format::parse(input); Format::parse(format.tag()) != format) {
        throw std::logic_error("the tag reads back as another format");
    }
}

}  // namespace aclbench::fuzz
