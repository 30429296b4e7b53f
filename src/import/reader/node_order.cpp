#include "import/reader/node_order.h"

#include <algorithm>
#include <queue>
#include <set>

#include "base/status.h"

namespace aclbench {
namespace {

/// Its inputs, and the outer tensors that the graphs inside it use.
std::set<std::string> names_read_by(const FileNode& node) {
    std::set<std::string> names(node.inputs.begin(), node.inputs.end());
    for (const FileAttribute& attribute : node.attributes) {
        if (!attribute.graph) {
            continue;
        }
        std::set<std::string> inner;
        for (const FileDeclaration& output : attribute.graph->outputs) {
            inner.insert(output.name);
        }
        for (const FileNode& reader : attribute.graph->nodes) {
            inner.merge(names_read_by(reader));
        }
        for (const FileNode& maker : attribute.graph->nodes) {
            std::ranges::for_each(maker.outputs, [&](const std::string& name) { inner.erase(name); });
        }
        std::ranges::for_each(attribute.graph->inputs, [&](const auto& input) { inner.erase(input.name); });
        std::ranges::for_each(attribute.graph->initializers, [&](const auto& stored) { inner.erase(stored->name); });
        names.merge(inner);
    }
    return names;
}

size_t inlined_count(const OnnxFile& file, const FileGraph& graph, int depth,
                     std::map<const FileGraph*, size_t>& known) {
    if (!known.contains(&graph)) {
        size_t count = graph.nodes.size();
        require_within_limits(count, depth);
        for (const FileNode& node : graph.nodes) {
            if (const auto called = file.functions.find({node.type, node.overload}); called != file.functions.end()) {
                count += inlined_count(file, called->second.body, depth + 1, known);
            }
        }
        require_within_limits(count, depth);
        known[&graph] = count;
    }
    return known[&graph];
}

}  // namespace

void require_within_limits(size_t nodes, int depth) {
    constexpr size_t most_nodes = 500'000;
    constexpr int most_depth = 64;
    require(depth <= most_depth, "its functions call each other more than {} deep, which is the limit", most_depth);
    require(nodes <= most_nodes, "it has more than {} nodes, which is the limit", most_nodes);
}

void require_within_limits(const OnnxFile& file) {
    std::map<const FileGraph*, size_t> known;
    inlined_count(file, file.graph, 0, known);
}

std::string label_of(const FileNode& node) {
    const auto output = std::ranges::find_if(node.outputs, [](const std::string& name) { return !name.empty(); });
    return node.name.empty() && output != node.outputs.end() ? *output : node.name;
}

std::vector<const FileNode*> nodes_in_order(const FileGraph& graph) {
    const std::vector<FileNode>& nodes = graph.nodes;
    std::map<std::string, size_t> makers;
    for (size_t node = 0; node < nodes.size(); ++node) {
        for (const std::string& name : nodes[node].outputs) {
            require(name.empty() || makers.emplace(name, node).second, "two nodes make the tensor '{}'", name);
        }
    }
    std::vector<std::set<size_t>> awaited(nodes.size());
    std::vector<std::vector<size_t>> readers(nodes.size());
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
    for (size_t node = 0; node < nodes.size(); ++node) {
        for (const std::string& name : names_read_by(nodes[node])) {
            if (const auto maker = makers.find(name);
                maker != makers.end() && awaited[node].insert(maker->second).second) {
                readers[maker->second].push_back(node);
            }
        }
        if (awaited[node].empty()) {
            ready.push(node);
        }
    }
    std::vector<const FileNode*> order;
    while (!ready.empty()) {
        const size_t node = ready.top();
        ready.pop();
        order.push_back(&nodes[node]);
        for (const size_t reader : readers[node]) {
            awaited[reader].erase(node);
            if (awaited[reader].empty()) {
                ready.push(reader);
            }
        }
    }
    if (order.size() < nodes.size()) {
        // A node that still waits may only follow the cycle. Going back far enough from it ends on the cycle.
        size_t node =
            std::ranges::find_if(awaited, [](const auto& makers) { return !makers.empty(); }) - awaited.begin();
        for (size_t step = 0; step < nodes.size(); ++step) {
            node = *awaited[node].begin();
        }
        throw Refusal(fmt::format("its nodes form a cycle, which passes through '{}'", label_of(nodes[node])));
    }
    return order;
}

}  // namespace aclbench
