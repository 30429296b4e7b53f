#include "base/value.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "base/text.h"

namespace aclbench {
namespace {

TEST(Value, WritesFlowYamlInTheOrderOfItsKeys) {
    Value value = Value::mapping({{"op", "permute"}, {"shape", std::vector<int64_t>{2, 3}}});
    value.set("bias", true).set("op", "conv2d");
    EXPECT_EQ(value.to_yaml(), "{op: conv2d, shape: [2, 3], bias: true}");
}

TEST(Text, QuotesOnlyWhatAShellWouldChange) {
    EXPECT_EQ(shell_quote("my-conv.yaml"), "my-conv.yaml");
    EXPECT_EQ(shell_quote("$(date) it's"), "'$(date) it'\\''s'");
    EXPECT_EQ(shell_quote(""), "''");
}

TEST(Text, SuggestsANearMissAndOtherwiseListsTheChoices) {
    EXPECT_EQ(suggestion("strid", {"shape", "stride"}), "did you mean 'stride'?");
    EXPECT_EQ(suggestion("banana", {"shape", "stride"}), "expected one of: shape, stride");
}

TEST(Random, ReachesBothEndsOfARangeAndNothingBeyond) {
    Random random(4);
    std::vector<int> counts(5);
    for (int draw = 0; draw < 5000; ++draw) {
        ++counts.at(random.between(-2, 2) + 2);
    }
    for (const int count : counts) {
        EXPECT_NEAR(count, 1000, 150);
    }
}

}  // namespace
}  // namespace aclbench
