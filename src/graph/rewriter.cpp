#include "graph/rewriter.h"

#include <algorithm>
#include <set>

namespace aclbench {

Rewriter::Rewriter(Graph& graph, Preference preference) : graph_(graph), preference_(std::move(preference)) {
    graph_.tidy();
    uses_ = graph_.use_counts();
}

bool Rewriter::is_in_use(const Node& node, const std::vector<int64_t>& uses) const {
    return std::ranges::any_of(node.outputs, [&](TensorId id) { return uses[id] > 0; });
}

void Rewriter::for_each_node(const std::function<void(const Node&)>& visit) {
    const size_t count = graph_.nodes().size();
    for (size_t index = 0; index < count; ++index) {
        if (const Node node = graph_.nodes()[index]; is_in_use(node, uses_) && graph_.varies(node)) {
            visit(node);
            uses_.resize(graph_.tensor_count());
        }
    }
    graph_.tidy();
    uses_ = graph_.use_counts();
}

std::vector<size_t> Rewriter::add_uses(TensorId id, int64_t more, std::vector<int64_t>& uses) const {
    std::vector<size_t> changed;
    std::vector<std::pair<TensorId, int64_t>> pending{{id, more}};
    while (!pending.empty()) {
        const auto [tensor, added] = pending.back();
        pending.pop_back();
        const std::optional<size_t> producer = graph_.producer_of(tensor);
        const bool was_in_use = producer && is_in_use(graph_.nodes()[*producer], uses);
        uses[graph_.storage_of(tensor)] += added;
        if (producer && was_in_use != is_in_use(graph_.nodes()[*producer], uses)) {
            changed.push_back(*producer);
            for (const TensorId input : graph_.nodes()[*producer].inputs) {
                pending.emplace_back(input, more > 0 ? 1 : -1);
            }
        }
    }
    // Nodes that are folded into constants run on no backend.
    std::erase_if(changed, [&](size_t node) { return !graph_.varies(graph_.nodes()[node]); });
    return changed;
}

bool Rewriter::keeps_placement(const std::vector<size_t>& removed, const std::vector<size_t>& added) const {
    std::set<int> before;
    std::set<int> after;
    std::ranges::for_each(removed, [&](size_t node) { before.insert(preference(graph_.nodes()[node])); });
    std::ranges::for_each(added, [&](size_t node) { after.insert(preference(graph_.nodes()[node])); });
    if (before.empty() || after.empty()) {
        return after.empty();
    }
    if (*before.begin() < 0) {
        return before.size() == 1 && after == before;
    }
    // A fusion that nobody runs would hide which of the model's own nodes are refused.
    return *after.rbegin() <= *before.begin() && *after.rbegin() != refused_by_all;
}

bool Rewriter::replace(TensorId old, const std::function<TensorId()>& build) {
    old = graph_.storage_of(old);
    TensorId replacement = 0;
    const bool is_built = verdict_of([&] { replacement = build(); }).ok();
    uses_.resize(graph_.tensor_count());
    if (!is_built || graph_.tensor(replacement).bytes() != graph_.tensor(old).bytes()) {
        return false;
    }
    std::vector<int64_t> uses = uses_;
    const std::vector<size_t> added = add_uses(replacement, uses_[old], uses);
    const std::vector<size_t> removed = add_uses(old, -uses_[old], uses);
    std::vector<SourceNode> sources;
    for (const size_t node : removed) {
        std::ranges::copy(graph_.nodes()[node].sources, std::back_inserter(sources));
    }
    std::ranges::sort(sources, {}, &SourceNode::position);
    const auto is_same = [](const SourceNode& a, const SourceNode& b) { return a.position == b.position; };
    sources.erase(std::unique(sources.begin(), sources.end(), is_same), sources.end());
    for (const size_t node : added) {
        // A node is named after its first source, which should be the one whose operator it keeps.
        std::vector<SourceNode> own = sources;
        for (const size_t other : removed) {
            const Node& replaced = graph_.nodes()[other];
            if (replaced.op() == graph_.nodes()[node].op() && !replaced.sources.empty()) {
                const auto first = std::ranges::find(own, replaced.sources[0].position, &SourceNode::position);
                std::rotate(own.begin(), first, first + 1);
            }
        }
        graph_.set_sources(node, std::move(own));
    }
    if (!keeps_placement(removed, added)) {
        return false;
    }
    graph_.replace(old, replacement);
    uses_ = std::move(uses);
    uses_.resize(graph_.tensor_count());
    return true;
}

}  // namespace aclbench
