#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "op/schema.h"
#include "op/shape_random.h"
#include "ops/catalogue.h"
#include "session/known_failures.h"
#include "sweep/case_stream.h"
#include "sweep/pinned_keys.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

Case only_case(const std::string& text) {
    SweepSelection selection;
    selection.cases = {text};
    CaseStream stream(selection, built_in_catalogue());
    EXPECT_EQ(stream.size(), 1) << text;
    return *stream.next();
}

Case convolution(const std::string& keys) {
    return only_case("{op: conv2d, shape: [1, 4, 8, 8], out_channels: 4, kernel: 3, " + keys + "}");
}

std::vector<KnownFailure> known_failures(const std::string& text) {
    const std::string path = testing::TempDir() + fmt::format("known-failures-{}.yaml", getpid());
    const std::shared_ptr<void> removal(nullptr, [&](void*) { std::filesystem::remove(path); });
    std::ofstream(path) << text;
    return read_known_failures(path, built_in_catalogue());
}

TEST(ValidateProblem, NamesBothShapesOrTypesOfAWrongOutput) {
    const Case right = only_case("{op: permute, shape: [2, 3], perm: [1, 0]}");
    const auto reason_for = [&](DType dtype, const Dims& shape) {
        Problem problem = right.problem;
        problem.tensors.back() = TensorDesc::dense("dst", Role::output, dtype, shape);
        return validate_problem(*right.op, problem).reason();
    };
    EXPECT_EQ(reason_for(DType::f32, {3, 2}), "");
    EXPECT_EQ(reason_for(DType::f32, {2, 3}), "dst has shape 2x3, but permute gives 3x2");
    EXPECT_EQ(reason_for(DType::f16, {3, 2}), "dst is f16, but src is f32, and permute does not convert between types");
}

TEST(CaseLine, OfAnyGeneratedCaseReadsBackAsThatCase) {
    EXPECT_TRUE(rc::check([](uint64_t seed) {
        for (const CatalogueEntry& entry : built_in_catalogue().entries) {
            ShapeRandom random(seed);
            const DType dtype = random.pick(entry.op->dtypes);
            Value keys = generate_keys(*entry.op, random, dtype, 10'000);
            keys.set("op", entry.op->name).set("dtype", dtype_name(dtype));
            PinnedKeys({"padding=[none, edge, random, auto]", "threads=1..3"}, *entry.op).draw(keys, random);
            const Case made = resolve_case(keys, built_in_catalogue(), 0);
            const Case read = only_case(made.mapping.to_yaml());
            RC_ASSERT(read.mapping.to_yaml() == made.mapping.to_yaml());
            RC_ASSERT(read.logical_id == made.logical_id);
            RC_ASSERT(read.validity.reason() == made.validity.reason());
            for (size_t index = 0; index < made.problem.tensors.size(); ++index) {
                RC_ASSERT(read.problem.tensors[index].strides == made.problem.tensors[index].strides);
                RC_ASSERT(read.problem.tensors[index].quant.scales == made.problem.tensors[index].quant.scales);
            }
        }
    }));
}

TEST(LogicalId, IgnoresWhatLeavesTheDataAlone) {
    const Case plain = convolution("dtype: qasymm8");
    const Case moved = convolution("dtype: qasymm8, layout: nhwc, padding: auto, threads: 2, tolerance: {abs: 1}");
    EXPECT_EQ(plain.logical_id, moved.logical_id);
    EXPECT_TRUE(plain.problem.output().quant == moved.problem.output().quant);
    EXPECT_NE(plain.id, moved.id);
    EXPECT_NE(plain.logical_id, convolution("dtype: qasymm8, fill: {src: {constant: 1}}").logical_id);
}

TEST(PinnedKeys, DrawEveryValueAndNoOther) {
    const PinnedKeys pinned({"m=[2, 5..6]"}, *built_in_catalogue().find("matmul")->op);
    Random random(1);
    std::set<int64_t> drawn;
    for (int draw = 0; draw < 50; ++draw) {
        Value keys;
        pinned.draw(keys, random);
        drawn.insert(keys.at("m").integer());
    }
    EXPECT_THAT(drawn, testing::ElementsAre(2, 5, 6));
}

TEST(KnownFailure, MatchesItsCasesAndNoOthers) {
    struct Example {
        const char* match;
        const char* hit;
        const char* miss;
    };
    for (const auto& [match, hit, miss] : std::initializer_list<Example>{
             {"dtype: FP16", "dtype: f16", ""},
             {"op: conv2d, layout: nchw", "", "layout: nhwc"},
             {"stride: 2..4, bias: true", "stride: 3, bias: true", "stride: 3"},
             {"stride: {h: 1, w: [2, 3]}", "stride: 1x2", "stride: 2"},
             {"shape: [1..2, 4, 8, 8]", "batch: 2", "batch: 3"},
             {"batch: 2", "batch: 2", ""},
             {"pad: same", "pad: 1", "pad: 2"},
             {"group: depthwise", "group: 4", "group: 2"},
             {"name: stem", "name: stem", "name: stem2"},
             {"padding: none", "", "padding: {offset: 1}"},
             {"padding: edge", "padding: {right: 3}", "padding: {right: 2}"},
             {"padding: {weights: {left: 1..9}}", "padding: auto", "padding: {src: {left: 1}}"},
         }) {
        const KnownFailure failure = known_failures(fmt::format("- {{match: {{{}}}, why: x}}", match)).at(0);
        EXPECT_TRUE(failure.matches(convolution(hit))) << match;
        EXPECT_FALSE(failure.matches(convolution(miss))) << match;
    }
    EXPECT_FALSE(known_failures("- {match: {op: matmul}}").at(0).matches(convolution("")));
}

TEST(KnownFailure, WhenNarrowsItsMatch) {
    const auto with = [](const std::string& when) {
        return known_failures(fmt::format("- {{match: {{op: conv2d, bias: true}}, when: \"{}\"}}", when)).at(0);
    };
    const KnownFailure gaps = with("dst_stride0 > dst_count && stride_h != stride_w");
    EXPECT_TRUE(gaps.matches(convolution("bias: true, stride: 1x2, padding: {dst: {right: 1}}")));
    EXPECT_FALSE(gaps.matches(convolution("bias: true, stride: 1x2")));
    EXPECT_FALSE(gaps.matches(convolution("bias: true, padding: {dst: {right: 1}}")));
    EXPECT_FALSE(gaps.matches(convolution("stride: 1x2, padding: {dst: {right: 1}}")));
    EXPECT_FALSE(gaps.matches(convolution("bias: true, group: 3")));
    EXPECT_TRUE(with("1 / pad_top").matches(convolution("bias: true, pad: 1")));
    EXPECT_FALSE(with("1 / pad_top").matches(convolution("bias: true")));
}

TEST(KnownFailure, SlipsAreNamed) {
    for (const auto& [text, words] : std::initializer_list<std::pair<const char*, const char*>>{
             {"match: {dtype: f16}", ":1: known failures are a list"},
             {"- why: x", "needs the key 'match'"},
             {"- match: {}", "one key or more"},
             {"- match: {dtype: f16}\n  backnd: cpu", ":2: a known failure has no key 'backnd'; did you mean"},
             {"- match: {strides: 2}", "did you mean 'stride'"},
             {"- match: {m: 2, perm: [0]}", "no one operator"},
             {"- {match: {dtype: f16}, when: src_rank == 6}", "needs an op"},
             {"- match: {op: [conv2d, matmul]}\n  when: src_rank == 6", ":2: in 'src_rank == 6'"},
             {"- {match: {dtype: f16}, impl: []}", "an empty list matches nothing"},
         }) {
        const std::string file = text;
        EXPECT_THAT([&] { known_failures(file); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
    }
}

}  // namespace
}  // namespace aclbench
