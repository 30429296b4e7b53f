// What must hold when a released operator gains a key.

#include <gtest/gtest.h>

#include <map>

#include "backend/manifest/claims.h"
#include "base/text.h"
#include "op/schema.h"
#include "ops/catalogue.h"

namespace aclbench {
namespace {

TEST(ReleasedKeys, AreTheOnlyOnesNotMarkedAsAddedLater) {
    const std::map<std::string, std::string> released{
        {"permute", "shape perm"},
        {"conv2d", "shape out_channels kernel stride dilation pad group bias activation per_channel layout batch"},
        {"matmul", "m n k batch transpose_a transpose_b bias constant_b"},
        {"pool2d", "shape mode kernel stride dilation pad ceil_mode count_include_pad layout batch"},
        {"binary", "fn shape shape_b"},
        {"activation", "fn shape alpha"},
        {"softmax", "shape axis log"},
        {"reduce", "fn shape axes keepdims"},
        {"concat", "shapes axis"},
    };
    for (const auto& [op, expected] : released) {
        std::vector<std::string> names;
        for (const Key& key : built_in_catalogue().find(op)->op->keys) {
            EXPECT_FALSE(key.added_later && key.fallback.is(Value::Kind::null)) << key.name << " needs a default";
            if (!key.added_later) {
                names.push_back(key.name);
            }
        }
        EXPECT_EQ(join(names, " "), expected);
    }
}

/// Its first release had only the key `log`.
const Operator grown{.name = "grown",
                     .keys = {{.name = "log", .kind = KeyKind::boolean, .fallback = false},
                              {.name = "rounding",
                               .kind = KeyKind::choice,
                               .fallback = "even",
                               .words = {"even", "away"},
                               .added_later = true},
                              {.name = "step",
                               .kind = KeyKind::pair,
                               .fallback = Value::mapping({{"h", 1}, {"w", 1}}),
                               .added_later = true}},
                     .tensors = {},
                     .dtypes = {},
                     .reference = {}};

/// Empty if a manifest with this `accepts` claims the default case with one key changed.
std::string unclaimed(const std::string& accepts, const char* key, const Value& value) {
    const std::vector<YamlNode> documents = parse_yaml(accepts, "accepts");
    const manifest::Claims claims(documents.empty() ? nullptr : documents.data(), nullptr, grown);
    Problem problem;
    for (const Key& each : grown.keys) {
        problem.keys.set(each.name, each.name == key ? value : each.fallback);
    }
    return verdict_of([&] { claims.require_claimed(problem); }).reason();
}

TEST(KeyAddedLater, IsClaimedOnlyAtItsDefaultUnlessTheManifestNamesIt) {
    EXPECT_EQ(unclaimed("", "log", true), "");
    EXPECT_EQ(unclaimed("", "rounding", "away"), "accepts only rounding: even");
    EXPECT_EQ(unclaimed("log: false", "step", Value::mapping({{"h", 1}, {"w", 2}})), "accepts only step: 1");
    EXPECT_EQ(unclaimed("rounding: [even, away]", "rounding", "away"), "");
}

}  // namespace
}  // namespace aclbench
