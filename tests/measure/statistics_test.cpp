#include "measure/statistics.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace aclbench {
namespace {

std::vector<double> one_to(size_t count) {
    std::vector<double> values(count);
    std::iota(values.rbegin(), values.rend(), 1);
    return values;
}

TEST(Median, HasTheRanksOfTheSignTest) {
    // The number of values, and the lower rank of the 95% interval.
    for (const auto& [count, rank] : {std::pair{6, 1}, {9, 2}, {20, 6}, {100, 40}, {10000, 4902}}) {
        const Estimate estimate = estimate_median(one_to(count));
        EXPECT_EQ(estimate.median, (count + 1) / 2.0);
        EXPECT_EQ(estimate.low, rank);
        EXPECT_EQ(estimate.high, count + 1 - rank);
        EXPECT_TRUE(estimate.confident);
    }
}

TEST(Median, FiveValuesAreTooFew) {
    for (size_t count = 1; count <= 5; ++count) {
        const Estimate estimate = estimate_median(one_to(count));
        EXPECT_FALSE(estimate.confident);
        EXPECT_EQ(estimate.low, 1);
        EXPECT_EQ(estimate.high, count);
    }
}

TEST(Median, IntervalCoversTheTruthOfASkewedDistribution) {
    Random random(1);
    constexpr int trials = 2000;
    int missed = 0;
    for (int trial = 0; trial < trials; ++trial) {
        std::vector<double> values(random.between(6, 80));
        std::generate(values.begin(), values.end(), [&] { return 1 / (1 - random.unit()); });  // The median is 2.
        const Estimate estimate = estimate_median(values);
        missed += estimate.low > 2 || estimate.high < 2 ? 1 : 0;
    }
    EXPECT_LE(missed, trials * 0.05);
    EXPECT_GE(missed, trials * 0.02) << "the interval is wider than it need be";
}

TEST(Median, IgnoresHowFarOutliersLieAndWidensWithConfidence) {
    Random random(2);
    for (int trial = 0; trial < 200; ++trial) {
        std::vector<double> values(random.between(12, 60));
        std::generate(values.begin(), values.end(), [&] { return 1 + random.unit(); });
        const Estimate usual = estimate_median(values);
        const Estimate strict = estimate_median(values, 0.001);
        EXPECT_LE(strict.low, usual.low);
        EXPECT_GE(strict.high, usual.high);
        *std::max_element(values.begin(), values.end()) *= 1e6;
        EXPECT_EQ(estimate_median(values).high, usual.high);
    }
}

TEST(PairedRatio, CancelsDriftThatBothShare) {
    Random random(3);
    std::vector<double> slower;
    std::vector<double> quicker;
    for (int index = 0; index < 50; ++index) {
        quicker.push_back(std::exp(random.normal()));
        slower.push_back(1.1 * quicker.back());
    }
    const Estimate ratio = estimate_median(paired_ratios(slower, quicker));
    EXPECT_NEAR(ratio.low, 1.1, 1e-12);
    EXPECT_NEAR(ratio.high, 1.1, 1e-12);
}

}  // namespace
}  // namespace aclbench
