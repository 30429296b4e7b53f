#include "model/placer.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "sweep/case_filter.h"
#include "sweep/keys.h"
#include "sweep/placement.h"

namespace aclbench {
namespace {

const std::vector<std::string>& settable_keys() {
    static const std::vector<std::string> keys{"padding",  "padding_applied", "format",   "threads",
                                               "schedule", "windows",         "tolerance"};
    return keys;
}

}  // namespace

AssignRule::AssignRule(std::string pattern, std::vector<size_t> targets)
    : pattern_(std::move(pattern)), targets_(std::move(targets)), finds_in_(text_search("--assign", pattern_)) {}

bool AssignRule::matches(const Node& node) const {
    return finds_in_(node.op()) || std::ranges::any_of(node.sources, [&](const SourceNode& source) {
               return finds_in_(source.name) || finds_in_(source.type);
           });
}

void require_settable(const std::vector<std::string>& overrides) {
    for (const std::string& assignment : overrides) {
        const std::string key = parse_assignment(assignment).keys[0].text;
        if (std::ranges::count(settable_keys(), key) == 0) {
            throw InputError(fmt::format("--set {}: a model's nodes take only {}", key, join(settable_keys())));
        }
    }
}

std::vector<Placer::Candidate> Placer::candidates_for(const Node& node) const {
    std::vector<Candidate> candidates{{under_test_, 0}};
    const auto& rules = rules_.assignments;
    const auto rule = std::ranges::find_if(rules, [&](const AssignRule& one) { return one.matches(node); });
    if (rule != rules.end()) {
        candidates.clear();
        for (const size_t target : rule->targets()) {
            candidates.push_back({target, static_cast<int>(rules.begin() - rule) - 1});
        }
    }
    for (size_t index = 0; index < rules_.fallbacks.size(); ++index) {
        candidates.push_back({rules_.fallbacks[index], static_cast<int>(index) + 1});
    }
    return candidates;
}

Value Placer::settings_for(const Graph& graph, const Node& node) {
    Value settings = Value::mapping();
    if (rules_.overrides.empty()) {
        return settings;
    }
    Case plain = graph.case_of(node);
    const PinnedKeys& pins = pins_by_operator_.try_emplace(node.op(), rules_.overrides, *plain.op).first->second;
    Random random(hash_combine(runner_.executor().settings().seed, plain.id));
    pins.draw(plain.mapping, random);
    for (const std::string& key : settable_keys()) {
        if (pins.pins(key)) {
            settings.set(key, plain.mapping.at(key));
        }
    }
    return settings;
}

/// One `--set` serves every node, so it may not suit some, as a format of four axes does not suit a vector.
Case Placer::case_of(const Graph& graph, const Node& node, const Value& settings) const {
    const uint64_t seed = runner_.executor().settings().seed;
    Case made;
    if (!verdict_of([&] { made = graph.case_of(node, settings, seed); }).ok()) {
        Value others = settings;
        others.erase("format");
        if (const Status valid = verdict_of([&] { made = graph.case_of(node, others, seed); }); !valid.ok()) {
            throw InputError(fmt::format("--set does not suit a node of {}: {}", node.op(), valid.reason()));
        }
    }
    return made;
}

const Outcome& Placer::offer(size_t target, const Case& checked) {
    const auto known = offers_.find({target, checked.id});
    if (known != offers_.end()) {
        return known->second;
    }
    // `--impl` names an implementation of some operators, and the others keep their backend's choice.
    const std::string& impl = runner_.executor().settings().impl;
    const bool has_impl = !rules_.is_control && !impl.empty() &&
                          std::ranges::any_of(runner_.targets()[target].implementations_of(checked.op->name),
                                              [&](const std::string& name) { return names_impl(impl, name); });
    Outcome outcome = runner_.offer(target, checked, has_impl ? impl : "").front();
    if (has_impl && outcome.verdict.status == CaseStatus::unsupported) {
        outcome = runner_.offer(target, checked, "").front();
    }
    return offers_[{target, checked.id}] = std::move(outcome);
}

const NodePlacement& Placer::configure(size_t target, const Case& checked) {
    const auto known = placements_.find({target, checked.id});
    if (known != placements_.end()) {
        return known->second;
    }
    NodePlacement placed{checked, offer(target, checked), checked.problem, {}};
    Verdict& verdict = placed.outcome.verdict;
    if (rules_.tuner && !rules_.is_control && verdict.status == CaseStatus::pass) {
        rules_.tuner(runner_, checked, placed.outcome);
    }
    try {
        if (verdict.status == CaseStatus::pass) {
            Executor& executor = runner_.executor();
            const Job job = executor.job_without_data(checked, placed.outcome.variant);
            Wire reply = executor.ask(target, checked, Wire::of(Request::needs, job));
            placed.problem = reply.get<Problem>();
            reply.get(placed.needs);
        }
    } catch (const Refusal& refusal) {
        verdict = {.status = CaseStatus::unsupported, .detail = refusal.what()};
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error&) {
        // The node's check configures the kernel again, and reports what goes wrong.
        placed.needs = {};
    }
    return placements_[{target, checked.id}] = std::move(placed);
}

int Placer::preference(const Graph& graph, const Node& node) {
    const Case checked = case_of(graph, node, settings_for(graph, node));
    for (const Candidate& candidate : candidates_for(node)) {
        if (offer(candidate.target, checked).verdict.status != CaseStatus::unsupported) {
            return candidate.preference;
        }
    }
    return refused_by_all;
}

NodePlacement Placer::place(const Graph& graph, const Node& node) {
    const Case checked = case_of(graph, node, settings_for(graph, node));
    std::optional<NodePlacement> refused;
    for (const Candidate& candidate : candidates_for(node)) {
        NodePlacement placed = configure(candidate.target, checked);
        if (!placed.is_refused()) {
            placed.plain_tensors = (rules_.overrides.empty() ? checked : graph.case_of(node)).problem.tensors;
            return placed;
        }
        if (!refused) {
            refused = placed;
        } else if (candidate.target != refused->outcome.target) {
            refused->outcome.verdict.detail += fmt::format(
                "; {} refuses it too: {}", runner_.targets()[candidate.target].name, placed.outcome.verdict.detail);
        }
    }
    return refused.value();
}

void Placer::pad(const Graph& graph, const Node& node, const std::vector<Padding>& paddings, NodePlacement& placed) {
    if (std::ranges::equal(paddings, placed.problem.tensors, {}, {}, &TensorDesc::padding) ||
        std::ranges::any_of(placed.problem.tensors, &TensorDesc::is_view)) {
        return;
    }
    Value by_tensor = Value::mapping();
    for (size_t index = 0; index < paddings.size(); ++index) {
        by_tensor.set(placed.problem.tensors[index].name, sides_of(paddings[index]));
    }
    const Case padded = case_of(graph, node, settings_for(graph, node).set("padding", by_tensor));
    if (NodePlacement again = configure(placed.outcome.target, padded); !again.is_refused()) {
        again.plain_tensors = std::move(placed.plain_tensors);
        placed = std::move(again);
    }
}

}  // namespace aclbench
