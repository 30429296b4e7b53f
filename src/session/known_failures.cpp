#include "session/known_failures.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "expression/expression.h"
#include "op/schema.h"
#include "sweep/key_reader.h"
#include "sweep/pattern.h"
#include "sweep/placement.h"
#include "sweep/resolve.h"
#include "yaml/scalars.h"

namespace aclbench {

struct KnownFailure::Pattern {
    std::vector<OperatorPattern> by_operator;
    /// Empty without a `when`.
    std::map<const Operator*, expression::Expression> when;
};

namespace {

/// Whether a value that resolving removes (`same`, a negative axis, `batch`) would give this very case.
bool holds_once_resolved(const KeyChoices& condition, const Case& candidate) {
    const Key& key = *condition.key;
    const bool resolves = key.optional || key.is_per_axis() || key.kind == KeyKind::axis || key.kind == KeyKind::axes ||
                          key.kind == KeyKind::permutation || (key.kind != KeyKind::choice && !key.words.empty());
    if (!resolves || !candidate.validity.ok()) {
        return false;
    }
    const auto resolved = [&](Value keys) {
        keys = operator_keys(*candidate.op, keys);
        return verdict_of([&] { resolve_keys(*candidate.op, keys); }).ok() ? operator_keys(*candidate.op, keys)
                                                                           : Value();
    };
    const Value actual = resolved(candidate.mapping);
    constexpr int64_t most_tries = 4096;
    for (int64_t index = 0; index < std::min(condition.values.size(), most_tries); ++index) {
        try {
            if (resolved(Value(candidate.mapping).set(key.name, condition.values.at(index))) == actual) {
                return true;
            }
        } catch (const InputError&) {
            continue;  // With that value the case would need other keys, so it is another case.
        }
    }
    return false;
}

/// `dtype` and `format` have several spellings, and a case's line has only one of them.
bool holds_for_types_or_formats(const KeyChoices& condition, const Case& candidate) {
    const std::string& name = condition.key->name;
    if ((name != "dtype" && name != "format") || !candidate.validity.ok()) {
        return false;
    }
    const Value* given = candidate.mapping.find(name);
    constexpr int64_t most_tries = 4096;
    for (int64_t index = 0; index < std::min(condition.values.size(), most_tries); ++index) {
        const Value value = condition.values.at(index);
        const Value spelt = name == "dtype"
                                ? canonical_dtype(*candidate.op, candidate.problem.keys, value)
                                : canonical_format(value, describe(*candidate.op, candidate.problem.keys, {}));
        if (spelt == (given != nullptr ? *given : condition.key->fallback)) {
            return true;
        }
    }
    return false;
}

/// Sides are matched against the tensors as they lie, so that they also find what `random` drew.
bool holds_for_tensors(const Choices& paddings, const Case& candidate) {
    if (!candidate.validity.ok()) {
        return false;
    }
    Value tensors;
    for (const TensorDesc& tensor : candidate.problem.tensors) {
        tensors.set(tensor.name, sides_of(tensor.padding));
        if (paddings.describes(tensors.at(tensor.name))) {
            return true;
        }
    }
    if (paddings.contains("edge") && candidate.mapping.has("padding")) {
        const std::vector<Value> edges = edge_paddings(candidate.problem);
        if (std::count(edges.begin(), edges.end(), candidate.mapping.at("padding")) > 0) {
            return true;
        }
    }
    return paddings.describes(tensors);
}

/// An expression that has no value for a case, as in a division by zero, excuses nothing.
bool holds_for_problem(const expression::Expression& condition, const Case& candidate, const DeviceInfo& device) {
    bool holds = false;
    const Value no_tuning;
    return candidate.validity.ok() && verdict_of([&] {
                                          holds = condition.holds({candidate.problem, device, no_tuning});
                                      }).ok() &&
           holds;
}

std::vector<std::string> read_alternatives(const YamlNode& entry, const char* key) {
    const YamlNode* node = entry.find(key);
    if (node == nullptr) {
        return {};
    }
    if (!node->is(YamlNode::Kind::list)) {
        const std::string& only = read_text(*node, key);
        return only.empty() ? std::vector<std::string>() : std::vector{only};
    }
    if (node->items.empty()) {
        node->fail(fmt::format("an empty list matches nothing; leave '{}' out to match any", key));
    }
    std::vector<std::string> texts;
    texts.reserve(node->items.size());
    for (const YamlNode& item : node->items) {
        texts.push_back(read_text(item, key));
    }
    return texts;
}

/// Every text holds the empty one, so that would excuse any failure.
std::vector<std::string> read_parts(const YamlNode& entry, const char* key) {
    std::vector<std::string> parts = read_alternatives(entry, key);
    if (const YamlNode* node = entry.find(key);
        node != nullptr && (parts.empty() || std::count(parts.begin(), parts.end(), "") > 0)) {
        node->fail(fmt::format("an empty {0} fits everything; leave '{0}' out to match any", key));
    }
    return parts;
}

KnownFailure::Pattern read_cases_covered(const YamlNode& entry, const Catalogue& catalogue, const std::string& folder) {
    const YamlNode* match = entry.find("match");
    if (match == nullptr) {
        entry.fail("a known failure needs the key 'match', with the keys of the cases that fail");
    }
    if (const YamlNode* order = match->find("dim_order")) {
        order->fail("match has no dim_order; write the keys as the case line shows them");
    }
    KnownFailure::Pattern pattern{read_pattern(*match, operators_of(catalogue), catalogue, folder), {}};
    if (const YamlNode* when = entry.find("when")) {
        if (match->find("op") == nullptr) {
            when->fail("'when' needs an op in 'match', since each operator has variables of its own");
        }
        for (const OperatorPattern& one : pattern.by_operator) {
            pattern.when.try_emplace(one.op, *when, expression::Variables(*one.op),
                                     expression::Expression::Use::condition);
        }
    }
    return pattern;
}

}  // namespace

bool KnownFailure::matches(const Case& candidate, const DeviceInfo& device) const {
    const auto own = std::find_if(pattern->by_operator.begin(), pattern->by_operator.end(),
                                  [&](const OperatorPattern& one) { return one.op == candidate.op; });
    if (own == pattern->by_operator.end()) {
        return false;
    }
    if (!pattern->when.empty() && !holds_for_problem(pattern->when.at(candidate.op), candidate, device)) {
        return false;
    }
    Value keys = typed_keys(*candidate.op, candidate.mapping);
    keys.set("name", candidate.name).set("count", candidate.count).set("time", candidate.timed);
    return std::all_of(own->conditions.begin(), own->conditions.end(), [&](const KeyChoices& condition) {
        return holds_as_written(condition, keys) || holds_once_resolved(condition, candidate) ||
               holds_for_types_or_formats(condition, candidate) ||
               (condition.key->name == "padding" && holds_for_tensors(condition.values, candidate));
    });
}

std::vector<KnownFailure> read_known_failures(const std::string& path, const Catalogue& catalogue) {
    std::vector<KnownFailure> failures;
    for (const YamlNode& document : load_yaml(path)) {
        if (!document.is(YamlNode::Kind::list)) {
            document.fail("known failures are a list: start each with '- ', as in - {match: {dtype: f16}, why: ...}");
        }
        for (const YamlNode& entry : document.items) {
            entry.expect_keys({"match", "when", "backend", "version", "impl", "reason", "detail", "why"},
                              "a known failure");
            const YamlNode* why = entry.find("why");
            failures.push_back(
                {entry.location(), read_alternatives(entry, "backend"), read_parts(entry, "version"),
                 read_alternatives(entry, "impl"), read_alternatives(entry, "reason"), read_parts(entry, "detail"),
                 why != nullptr ? read_text(*why, "why") : std::string(),
                 std::make_shared<const KnownFailure::Pattern>(read_cases_covered(entry, catalogue, folder_of(path)))});
            std::ranges::transform(failures.back().reasons, failures.back().reasons.begin(), lowercase);
        }
    }
    return failures;
}

}  // namespace aclbench
