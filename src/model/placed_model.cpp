#include "model/placed_model.h"

#include <algorithm>

#include "base/text.h"
#include "device/host/host_device.h"
#include "graph/passes.h"
#include "session/baseline.h"
#include "session/progress.h"

namespace aclbench {
namespace {

void require_memory(double needed, const std::string& what) {
    const auto available = static_cast<double>(available_host_memory());
    if (needed > available) {
        throw InputError(fmt::format("the model is too large: {} takes {}, and the host has {} free", what,
                                     format_bytes(needed), format_bytes(available)));
    }
}

/// Call this before the passes, since they load weights.
void require_room_to_check(const Graph& graph) {
    // The reference holds each element as a double, and the worker holds several copies of each tensor.
    constexpr double bytes_beside_copies = 12;
    constexpr double copies = 5;
    for (const Node& node : graph.nodes()) {
        double needed = 0;
        for (const TensorId id : node.tensors()) {
            const GraphTensor& tensor = graph.tensor(id);
            needed += static_cast<double>(tensor.count()) *
                      (bytes_beside_copies + copies * static_cast<double>(item_size(tensor.dtype)));
        }
        // Reading the free memory takes longer than placing a small node.
        if (constexpr double always_free = 1 << 27; needed > always_free) {
            require_memory(needed, "checking the node " + name_of(node));
        }
    }
}

template <class Matches>
size_t place_in(std::vector<size_t>& list, size_t item, Matches matches) {
    const auto found = std::ranges::find_if(list, matches);
    const size_t place = found - list.begin();
    list.insert(list.end(), found == list.end() ? 1 : 0, item);
    return place;
}

void list_backends(PlacedModel& model, const Executor& executor) {
    const std::vector<Target>& targets = executor.targets();
    LoadedModel& loaded = model.loaded;
    loaded.threads = executor.settings().threads;
    loaded.devices = {DeviceAddress()};
    model.device_names = {"host"};
    std::vector<size_t> device_targets;
    for (size_t index = 0; index < model.nodes.size(); ++index) {
        const NodePlacement& placed = model.nodes[index];
        const size_t target = placed.outcome.target;
        const Target& chosen = targets[target];
        const size_t backend = place_in(model.backend_targets, target, [&](size_t other) { return other == target; });
        if (backend == loaded.backends.size()) {
            const auto shares_device = [&](size_t other) { return on_one_device(targets[other], chosen); };
            const size_t device = chosen.device.api == DeviceApi::host
                                      ? host_device
                                      : 1 + place_in(device_targets, target, shares_device);
            if (device == loaded.devices.size()) {
                loaded.devices.push_back(chosen.address());
                model.device_names.push_back(chosen.device_name);
            }
            loaded.backends.push_back({chosen.spec, device});
        }
        bool packs_what_varies = false;
        for (size_t input = 0; input < placed.problem.input_count(); ++input) {
            packs_what_varies |= placed.problem.tensors[input].role == Role::constant &&
                                 model.graph.tensor(model.graph.nodes()[index].inputs[input]).varies;
        }
        loaded.nodes.push_back(
            {backend, executor.job_without_data(placed.checked, placed.outcome.variant), packs_what_varies});
    }
}

std::vector<PlacedNode> nodes_to_plan(const PlacedModel& model) {
    std::vector<PlacedNode> nodes;
    for (size_t index = 0; index < model.nodes.size(); ++index) {
        const NodePlacement& placed = model.nodes[index];
        PlacedNode& node = nodes.emplace_back(PlacedNode{host_device, placed.problem, placed.needs, {}});
        if (!model.loaded.nodes.empty()) {
            node.device = model.loaded.backends[model.loaded.nodes[index].backend].device;
        }
        for (const TensorDesc& tensor : placed.plain_tensors) {
            node.axis_orders.push_back(tensor.memory_order);
        }
    }
    return nodes;
}

}  // namespace

std::string name_of(const Node& node) {
    return node.sources.empty() ? node.op() : node.sources.front().name;
}

bool PlacedModel::has_refused_node() const {
    return std::ranges::any_of(nodes, &NodePlacement::is_refused);
}

PlacedModel place_model(Graph graph, const Passes& passes, CaseRunner& runner, const PlacementRules& rules,
                        size_t under_test) {
    graph.tidy();
    require_room_to_check(graph);
    Placer placer(runner, rules, under_test);
    if (passes) {
        Rewriter rewriter(graph,
                          [&](const Graph& within, const Node& node) { return placer.preference(within, node); });
        passes(rewriter);
    }
    fold_constants(graph);

    PlacedModel model{under_test, std::move(graph)};
    const std::vector<Node>& nodes = model.graph.nodes();
    Progress progress("place");
    for (const Node& node : nodes) {
        model.nodes.push_back(placer.place(model.graph, node));
        progress.show(static_cast<double>(model.nodes.size()) / static_cast<double>(nodes.size()),
                      fmt::format("{}/{} nodes", model.nodes.size(), nodes.size()));
    }
    if (model.has_refused_node()) {
        return model;
    }
    const std::vector<std::vector<Padding>> paddings = agree_on_padding(model.graph, nodes_to_plan(model));
    for (size_t index = 0; index < nodes.size(); ++index) {
        placer.pad(model.graph, nodes[index], paddings[index], model.nodes[index]);
    }
    list_backends(model, runner.executor());
    model.loaded.plan = insert_transfers(model.graph, nodes_to_plan(model));
    plan_memory(model.loaded.plan);

    if (runner.executor().settings().will_time) {
        double on_host = 0;
        for (const PlannedBuffer& buffer : model.plan().buffers) {
            on_host += buffer.device == host_device ? static_cast<double>(buffer.request.bytes) : 0;
        }
        require_memory(on_host, "a timed inference");
    }
    return model;
}

}  // namespace aclbench
