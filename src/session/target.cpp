#include "session/target.h"

#include <algorithm>

#include "backend/fingerprint.h"
#include "worker/worker_process.h"

namespace aclbench {
namespace {

std::string numbered(const std::string& name, int64_t earlier_namesakes) {
    return earlier_namesakes == 0 ? name : fmt::format("{} #{}", name, earlier_namesakes + 1);
}

/// Runs `attempt`; if the backend refuses, throws or crashes, notes it as unusable.
template <class Attempt>
void unless_unusable(Discovery& discovery, const std::string& selector, Attempt attempt) {
    try {
        attempt();
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        discovery.unusable.push_back({selector, error.what()});
    }
}

void discover_backend(const BackendSpec& spec, bool under_oclgrind, bool sanitized, Discovery& discovery,
                      std::vector<std::pair<std::string, std::string>>& identities) {
    const SharedMemory no_data;
    const bool may_use_opencl = spec.kind != BackendSpec::Kind::cpu && spec.kind != BackendSpec::Kind::python;
    auto worker = std::make_unique<WorkerProcess>(
        no_data, WorkerOptions{.under_oclgrind = under_oclgrind && may_use_opencl, .backend = spec});
    const auto description = worker->ask(Wire::of(Request::describe, spec), {}).get<BackendDescription>();

    for (const int index : select_devices(spec.device, description.devices)) {
        Target target;
        target.spec = spec;
        target.under_oclgrind = under_oclgrind && description.devices[index].api == DeviceApi::opencl;
        target.device_index = index;
        target.device = description.devices[index];
        target.sanitized = sanitized && target.device.api == DeviceApi::cuda;
        target.device.simulated |= target.sanitized;
        target.device_name =
            numbered(target.device.name,
                     std::count_if(description.devices.begin(), description.devices.begin() + index,
                                   [&](const DeviceInfo& other) { return other.name == target.device.name; }));
        target.selector = target.device.api != DeviceApi::host ? fmt::format("{}:{}", spec.source, index) : spec.text();
        // The same backend may be given twice, to be timed against itself; its records must still differ.
        const std::pair<std::string, std::string> identity{description.name, target.device_name};
        target.name = numbered(description.name, std::count(identities.begin(), identities.end(), identity));
        identities.push_back(identity);
        unless_unusable(discovery, target.selector, [&] {
            const auto opener = worker && !target.sanitized
                                    ? std::move(worker)
                                    : std::make_unique<WorkerProcess>(
                                          no_data, WorkerOptions{.under_oclgrind = target.under_oclgrind,
                                                                 .backend = spec,
                                                                 .sanitizer_tool = target.sanitized ? "memcheck" : ""});
            Wire opened = opener->ask(Wire::of(Request::open, spec, index), {});
            opened.get(target.implementations);
            opened.get(target.library_version);
            discovery.targets.push_back(target);
        });
    }
}

}  // namespace

std::vector<std::string> Target::implementations_of(const std::string& op) const {
    const auto found = std::find_if(implementations.begin(), implementations.end(),
                                    [&](const Implementations& entry) { return entry.op == op; });
    return found == implementations.end() ? std::vector<std::string>() : found->names;
}

OptIns Target::opt_ins_of(const std::string& op) const {
    const auto found = std::ranges::find(implementations, op, &Implementations::op);
    return found == implementations.end() ? OptIns() : found->opt_ins;
}

TargetRecord Target::record() const {
    return {
        name, device_name, device.driver, kind_name(device.kind), selector, library_version, backend_fingerprint(spec)};
}

Discovery discover(const std::vector<BackendSpec>& specs, bool under_oclgrind, bool sanitized) {
    Discovery discovery;
    std::vector<std::pair<std::string, std::string>> identities;
    for (const BackendSpec& spec : specs) {
        unless_unusable(discovery, spec.text(),
                        [&] { discover_backend(spec, under_oclgrind, sanitized, discovery, identities); });
    }
    return discovery;
}

}  // namespace aclbench
