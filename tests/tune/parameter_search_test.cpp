#include "tune/parameter_search.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace aclbench {
namespace {

std::vector<Tunable> grid_of(int parameters, int values) {
    std::vector<Tunable> tunables;
    for (int parameter = 0; parameter < parameters; ++parameter) {
        tunables.push_back({"p" + std::to_string(parameter), {}});
        for (int value = 0; value < values; ++value) {
            tunables.back().values.push_back(value);
        }
    }
    return tunables;
}

TEST(ParameterSearch, ProposesEveryCombinationButTheDefaultOnce) {
    for (uint64_t seed = 0; seed < 40; ++seed) {
        Random random(seed);
        std::vector<Tunable> tunables = grid_of(static_cast<int>(random.between(0, 4)), 5);
        Value defaults = Value::mapping();
        size_t combinations = 1;
        for (Tunable& tunable : tunables) {
            tunable.values.resize(random.between(1, 5));
            combinations *= tunable.values.size();
            tunable.values.push_back(random.pick(tunable.values));
            defaults.set(tunable.name, 0);
        }
        ParameterSearch search(tunables, seed);
        std::set<std::string> seen{defaults.to_yaml()};
        while (const std::optional<Value> proposal = search.next()) {
            ASSERT_TRUE(seen.insert(proposal->to_yaml()).second);
            if (random.chance(0.2)) {
                search.adopt_last();
            }
        }
        EXPECT_EQ(seen.size(), combinations);
        EXPECT_EQ(search.size(), combinations);
    }
}

TEST(ParameterSearch, ClimbsAHillInATinyShareOfTheSpace) {
    ParameterSearch search(grid_of(8, 6), 1);
    const auto distance_from_top = [](const Value& point) {
        int64_t distance = 0;
        for (const auto& [name, value] : point.entries()) {
            distance += std::abs(value.integer() - 3);
        }
        return distance;
    };
    int64_t best = 24;
    for (int tried = 0; tried < 200; ++tried) {
        if (const int64_t distance = distance_from_top(search.next().value_or(Value::mapping())); distance < best) {
            best = distance;
            search.adopt_last();
        }
    }
    EXPECT_EQ(best, 0);
}

TEST(ParameterSearch, StartsWithASuggestionAndDropsWhatIsNoLongerOffered) {
    ParameterSearch search(grid_of(70, 4), 1);
    EXPECT_EQ(search.size(), INT64_MAX);
    search.suggest(Value::mapping({{"p0", 2}, {"p1", 99}, {"p2", 3}, {"gone", 1}}));
    const Value first = search.next().value_or(Value::mapping());
    EXPECT_EQ(first.at("p0").integer(), 2);
    EXPECT_EQ(first.at("p1").integer(), 0);
    EXPECT_EQ(first.at("p2").integer(), 3);
    EXPECT_FALSE(first.has("gone"));
}

}  // namespace
}  // namespace aclbench
