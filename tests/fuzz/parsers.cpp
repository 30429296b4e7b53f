// libFuzzer's entry points. An input's first line names its parser, so `fuzz_parsers FILE` repeats a finding.
// ACLBENCH_FUZZ keeps a run to the parsers of one target.

#include "parsers.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "ops/catalogue.h"
#include "sweep/case_stream.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace aclbench::fuzz {
namespace {

struct Parser {
    std::string_view target;
    std::string_view name;
    void (*drive)(const std::string&);
};

constexpr Parser parsers[] = {
    {"sweep", "sweep", sweep},
    {"sweep", "options", options},
    {"sweep", "pinned_keys", pinned_keys},
    {"manifest", "manifest", manifest},
    {"manifest", "expression", expression},
    {"manifest", "python_imports", python_imports},
    {"settings", "backend_option", backend_option},
    {"settings", "known_failures", known_failures},
    {"settings", "tuning", tuning},
    {"settings", "tuning_option", tuning_option},
    {"settings", "descriptors", descriptors},
    {"settings", "format_tag", format_tag},
    {"onnx", "model", model},
    {"data", "dimensions", dimensions},
    {"data", "npy", npy},
    {"data", "onnx_tensor", onnx_tensor},
    {"data", "workloads", workloads},
    {"data", "definition", definition},
    {"results", "results", results},
    {"results", "comparison", comparison},
    {"logs", "oclgrind_log", oclgrind_log},
    {"logs", "sanitizer_log", sanitizer_log},
    {"logs", "cuda_source", cuda_source},
    {"logs", "cuda_compilation", cuda_compilation},
    {"logs", "ptx", ptx},
    {"logs", "refusal", refusal},
    {"logs", "linux_files", linux_files},
    {"logs", "worker_message", worker_message},
};

const Parser* parser_of(std::string_view input) {
    static const char* const target = std::getenv("ACLBENCH_FUZZ");
    const size_t end = input.find('\n');
    const Parser* found = std::ranges::find(parsers, input.substr(0, end), &Parser::name);
    const bool is_chosen = found != std::end(parsers) && (target == nullptr || found->target == target);
    return is_chosen && end != std::string_view::npos ? found : nullptr;
}

}  // namespace

std::vector<std::string> parts_of(const std::string& input, size_t count) {
    constexpr std::string_view divider = "\n====\n";
    std::vector<std::string> parts;
    for (size_t begin = 0; begin <= input.size();) {
        const size_t end = std::min(input.find(divider, begin), input.size());
        parts.push_back(input.substr(begin, end - begin));
        begin = end + divider.size();
    }
    parts.resize(std::max(count, parts.size()));
    return parts;
}

std::string scratch_file(const std::string& name, const std::string& bytes) {
    std::filesystem::create_directories(std::filesystem::absolute(name).parent_path());
    std::filesystem::remove(name);  // Some file systems write an overwritten file to disk at once.
    std::ofstream(name, std::ios::binary) << bytes;
    return name;
}

Case read_back(const std::string& text) {
    SweepSelection selection;
    selection.cases = {text};
    try {
        return CaseStream(selection, built_in_catalogue()).next().value();
    } catch (const InputError& error) {
        throw std::logic_error(fmt::format("{} is refused: {}", text, error.what()));
    }
}

}  // namespace aclbench::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace aclbench;
    const std::string input(data, data + size);
    try {
        if (const fuzz::Parser* parser = fuzz::parser_of(input)) {
            parser->drive(input.substr(parser->name.size() + 1));
        }
    } catch (const InputError& error) {
        fmt::print("refused: {}\n", error.what());
    } catch (const Refusal& refusal) {
        fmt::print("refused: {}\n", refusal.what());
    }
    return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
    using namespace aclbench::fuzz;
    const std::string input(data, data + size);
    const Parser* parser = parser_of(input);
    const size_t head = parser != nullptr && parser->name.size() + 1 < most ? parser->name.size() + 1 : 0;
    // Most changes of single bytes only break a protobuf's framing.
    if (head > 0 && (parser->drive == model || parser->drive == onnx_tensor) && seed % 8 != 0) {
        if (const std::string changed = mutate_protobuf(input.substr(head), seed); head + changed.size() <= most) {
            return std::ranges::copy(changed, data + head).out - data;
        }
    }
    return head + LLVMFuzzerMutate(data + head, size - head, most - head);
}
