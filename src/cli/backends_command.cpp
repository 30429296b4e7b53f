#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"
#include "cli/command.h"
#include "report/table_layout.h"
#include "session/target.h"

namespace aclbench {
namespace {

void print_backends_as_text(const Discovery& discovery) {
    Document lines;
    for (const Target& target : discovery.targets) {
        const DeviceInfo& device = target.device;
        lines.emplace_back(Phrase{fmt::format(
            "{}: {} ({}, {}, {}{}{})", target.selector, target.device_name, kind_name(device.kind),
            plural(device.compute_units, "compute unit"), format_bytes(static_cast<double>(device.memory_bytes)),
            device.api != DeviceApi::host ? ", driver " + device.driver : "",
            target.library_version.empty() ? "" : ", library " + target.library_version)});
        size_t longest = 0;
        for (const Implementations& entry : target.implementations) {
            longest = std::max(longest, entry.op.size());
        }
        for (const Implementations& entry : target.implementations) {
            std::string op = entry.op;
            for (const std::string& names :
                 wrap_lines(join(entry.names), std::max<size_t>(piped_width, 2 * longest) - longest - 4)) {
                lines.emplace_back(Phrase{fmt::format("  {:<{}}  {}", std::exchange(op, ""), longest, names)});
            }
        }
    }
    for (const UnusableBackend& unusable : discovery.unusable) {
        lines.emplace_back(Phrase{fmt::format("{}: cannot be used: {}", unusable.selector, unusable.reason)});
    }
    print_document(lines);
}

void print_backends_as_json(const Discovery& discovery) {
    auto listed = nlohmann::ordered_json::array();
    for (const Target& target : discovery.targets) {
        auto implementations = nlohmann::ordered_json::object();
        for (const Implementations& entry : target.implementations) {
            implementations[entry.op] = entry.names;
        }
        listed.push_back({{"backend", target.name},
                          {"selector", target.selector},
                          {"available", true},
                          {"device", target.device_name},
                          {"kind", kind_name(target.device.kind)},
                          {"driver", target.device.driver},
                          {"library_version", target.library_version},
                          {"compute_units", target.device.compute_units},
                          {"memory_bytes", target.device.memory_bytes},
                          {"implementations", implementations}});
    }
    for (const UnusableBackend& unusable : discovery.unusable) {
        listed.push_back({{"backend", parse_backend(unusable.selector).source},
                          {"selector", unusable.selector},
                          {"available", false},
                          {"reason", unusable.reason}});
    }
    fmt::print("{}\n", listed.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace

void add_backends_command(CLI::App& program) {
    static bool json = false;
    static std::vector<std::string> named;
    Command command(program, "backends", "List the backends, with their devices and implementations",
                    {"aclbench backends", "aclbench backends --json", "aclbench backends --backend ./libmine.so"});
    command.flag("--json", json, "Print a JSON list");
    command.texts("--backend", "B", named, "List only this backend, which may be a file of yours. Repeatable");
    command.on_run([] {
        std::vector<BackendSpec> specs = named.empty() ? known_backends() : std::vector<BackendSpec>();
        std::transform(named.begin(), named.end(), std::back_inserter(specs), parse_backend);
        const Discovery discovery = discover(specs, false);
        (json ? print_backends_as_json : print_backends_as_text)(discovery);
        return named.empty() || discovery.unusable.empty() ? exit_ok : exit_no_verdict;
    });
}

}  // namespace aclbench
