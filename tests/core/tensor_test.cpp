#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "base/random.h"
#include "base/status.h"
#include "check/poison.h"
#include "check/strided.h"

namespace aclbench {
namespace {

TensorDesc random_tensor(Random& random) {
    Dims shape;
    Dims order;
    for (int64_t axis = 0, rank = random.between(1, 4); axis < rank; ++axis) {
        shape.push_back(random.between(1, 5));
        order.insert(order.begin() + random.between(0, axis), axis);
    }
    const DType dtype = random.pick(all_dtypes());
    shape[order.back()] *= item_length(dtype);
    TensorDesc tensor = TensorDesc::dense("x", Role::input, dtype, shape, order);
    if (!is_block_type(dtype) && random.chance(0.3)) {
        Format format{order};
        for (int64_t blocks = random.between(1, 3); blocks > 0; --blocks) {
            format.blocks.push_back({random.pick(order), random.between(2, 4)});
        }
        tensor.set_format(format);
    }
    if (tensor.has_format || random.chance(0.5)) {
        const auto side = [&] { return random.between(0, 2); };
        tensor.set_padding({side(), side(), side(), side(), side()});
    } else {
        Dims strides(shape.size());
        std::generate(strides.begin(), strides.end(), [&] { return random.between(0, 30); });
        tensor.set_view(strides, random.between(0, 3));
    }
    return tensor;
}

std::set<int64_t> item_indices(const TensorDesc& tensor) {
    std::set<int64_t> indices;
    for (int64_t position = 0; position < tensor.items(); ++position) {
        indices.insert(tensor.index_of(coordinates_of(position, tensor.item_shape())));
    }
    return indices;
}

double round_trip(DType dtype, double value) {
    std::array<std::byte, 8> stored{};
    encode(dtype, &value, 1, stored.data());
    decode(dtype, stored.data(), 1, &value);
    return value;
}

TEST(Tensor, PaddingFollowsTheLayout) {
    TensorDesc nhwc = TensorDesc::dense("x", Role::input, DType::f32, {2, 3, 4, 5}, {0, 2, 3, 1});
    nhwc.set_padding({.left = 1, .right = 2, .top = 1, .bottom = 1, .offset = 7});
    EXPECT_EQ(nhwc.strides, (Dims{168, 1, 42, 6}));
    EXPECT_EQ(nhwc.offset, 7 + 6 + 1);
    EXPECT_EQ(nhwc.span, 7 + 2 * 168);
}

TEST(Tensor, SizesThatOverflowAreRefused) {
    EXPECT_THROW(element_count({int64_t{1} << 32, int64_t{1} << 32}), Refusal);
}

TEST(Tensor, GapsAndElementsPartitionTheBuffer) {
    Random random(2);
    for (int trial = 0; trial < 500; ++trial) {
        const TensorDesc tensor = random_tensor(random);
        std::set<int64_t> covered = item_indices(tensor);
        ASSERT_EQ(tensor.overlaps_itself(), std::ssize(covered) < tensor.items()) << "trial " << trial;
        for_each_gap(tensor, [&](int64_t begin, int64_t end) {
            for (int64_t index = begin; index < end; ++index) {
                ASSERT_TRUE(covered.insert(index).second) << "trial " << trial;
            }
        });
        ASSERT_EQ(std::ssize(covered), tensor.span) << "trial " << trial;
    }
}

TEST(Tensor, ScatterPutsEachElementAtItsIndexAndGatherUndoesIt) {
    Random random(3);
    for (int trial = 0; trial < 300; ++trial) {
        const TensorDesc tensor = random_tensor(random);
        if (tensor.overlaps_itself()) {
            continue;
        }
        const int64_t item = tensor.item_bytes();
        std::vector<std::byte> logical(tensor.dense_bytes());
        std::generate(logical.begin(), logical.end(), [&] { return static_cast<std::byte>(random.bits()); });
        std::vector<std::byte> buffer(tensor.buffer_bytes());
        scatter(tensor, logical.data(), buffer.data());
        const int64_t position = random.between(0, tensor.items() - 1);
        std::byte& stored = buffer[tensor.index_of(coordinates_of(position, tensor.item_shape())) * item];
        ASSERT_EQ(stored, logical[position * item]);
        std::vector<std::byte> gathered(logical.size());
        gather(tensor, buffer.data(), gathered.data());
        ASSERT_EQ(gathered, logical);
        ASSERT_TRUE(holds_elements(tensor, buffer.data(), logical.data()));
        stored = ~stored;
        ASSERT_FALSE(holds_elements(tensor, buffer.data(), logical.data()));
    }
}

TEST(DType, EveryFiniteHalfSurvivesARoundTrip) {
    for (const DType dtype : {DType::f16, DType::bf16}) {
        for (uint32_t bits = 0; bits < 0x10000; ++bits) {
            auto stored = static_cast<uint16_t>(bits);
            double value = 0;
            decode(dtype, reinterpret_cast<std::byte*>(&stored), 1, &value);
            encode(dtype, &value, 1, reinterpret_cast<std::byte*>(&stored));
            ASSERT_TRUE(std::isnan(value) || stored == bits) << dtype_name(dtype) << " " << bits;
        }
    }
}

TEST(DType, RoundsTiesToEvenAndSaturatesIntegers) {
    EXPECT_EQ(round_trip(DType::f16, 2049), 2048);
    EXPECT_EQ(round_trip(DType::f16, 2051), 2052);
    EXPECT_EQ(round_trip(DType::f16, 2049 + 1e-9), 2050);
    EXPECT_EQ(round_trip(DType::f16, 65520), INFINITY);
    EXPECT_EQ(round_trip(DType::bf16, 257), 256);
    EXPECT_EQ(round_trip(DType::bf16, 259), 260);
    EXPECT_EQ(round_trip(DType::qasymm8, 2.5), 2);
    EXPECT_EQ(round_trip(DType::qasymm8, 300), 255);
    EXPECT_EQ(round_trip(DType::qasymm8_signed, -300), -128);
}

TEST(Poison, IsWhatItsNameSaysInEveryFloatType) {
    for (const DType dtype : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
        for (int salt = 0; salt < 24; ++salt) {
            const auto value_of = [&](Poison poison) {
                std::array<std::byte, 8> stored{};
                PoisonPattern(poison, dtype, salt).fill(stored.data(), item_size(dtype));
                double value = 0;
                decode(dtype, stored.data(), 1, &value);
                return value;
            };
            EXPECT_TRUE(std::isnan(value_of(Poison::nan)));
            EXPECT_GT(value_of(Poison::high), 0.9 * highest_value(dtype));
            EXPECT_LT(value_of(Poison::low), 0.9 * lowest_value(dtype));
            EXPECT_NEAR(value_of(Poison::ordinary), -0.75, 0.25);
        }
    }
}

}  // namespace
}  // namespace aclbench
