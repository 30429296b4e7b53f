#include "sweep/grid.h"

#include <algorithm>
#include <numeric>

namespace aclbench {

int64_t Grid::size() const {
    int64_t cells = 1;
    for (const KeyChoices& axis : axes) {
        cells = saturating_mul(cells, axis.values.size());
    }
    return cells;
}

Value Grid::keys_at(int64_t cell) const {
    std::vector<Value::Entry> entries;
    entries.reserve(axes.size());
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        entries.emplace_back(axis->key->name, axis->values.at(cell % axis->values.size()));
        cell /= axis->values.size();
    }
    return Value::mapping(std::move(entries));
}

bool Grid::excludes(const Value& keys, const Value& padding) const {
    const auto holds = [&](const KeyChoices& condition) {
        return holds_as_written(condition, keys) ||
               (condition.key->name == "padding" && keys.has("padding") && keys.at("padding").is_word("edge") &&
                condition.values.contains(padding));
    };
    bool excluded = false;
    for (const auto& list : exclusions) {
        for (Exclusion& exclusion : *list) {
            for (const OperatorPattern& pattern : exclusion.patterns) {
                if (pattern.op == op && std::all_of(pattern.conditions.begin(), pattern.conditions.end(), holds)) {
                    excluded = exclusion.used = true;
                }
            }
        }
    }
    return excluded;
}

const Choices& all_permutations(size_t rank) {
    static const std::vector<Choices> by_rank = [] {
        std::vector<Choices> all;
        for (int length = 0; length <= max_rank; ++length) {
            Dims axes(length);
            std::iota(axes.begin(), axes.end(), 0);
            std::vector<Choices> permutations;
            do {
                permutations.push_back(Choices::one(axes));
            } while (std::next_permutation(axes.begin(), axes.end()));
            all.push_back(Choices::any_of(std::move(permutations)));
        }
        return all;
    }();
    return by_rank.at(rank);
}

void check_case_count(int64_t cases, const std::string& location) {
    constexpr int64_t max_cases = 10'000'000;
    if (cases > max_cases) {
        throw InputError(
            fmt::format("{}: this makes {} cases or more, over the limit of 10 million; narrow a list or a range",
                        location, cases));
    }
}

}  // namespace aclbench
