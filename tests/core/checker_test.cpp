#include "check/checker.h"

#include <gmock/gmock.h>

#include <functional>

#include "device/host/host_device.h"
#include "ops/catalogue.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

using testing::HasSubstr;

/// One row of a relu, which each test spoils in its own way. `dst` is the row's first element.
using RowKernel = std::function<void(const float* src, float* dst, int64_t columns)>;

void right_row(const float* src, float* dst, int64_t columns) {
    std::transform(src, src + columns, dst, [](float value) { return std::max(value, 0.0F); });
}

class RowBackend final : public Backend {
public:
    explicit RowBackend(RowKernel row) : row_(std::move(row)) {}
    std::string name() const override { return "rows"; }
    DeviceApi api() const override { return DeviceApi::host; }
    std::vector<std::string> implementations(const std::string& /*op*/) const override { return {"rows"}; }
    Status validate(const Problem& /*problem*/, const Variant& /*variant*/) const override { return {}; }
    std::unique_ptr<Kernel> configure(const Problem& problem, const Variant& /*variant*/) override {
        return std::make_unique<Rows>(row_, problem.output().shape);
    }

private:
    struct Rows final : Kernel {
        Rows(RowKernel row, Dims shape) : row(std::move(row)), shape(std::move(shape)) {}
        Requirements requirements() const override {
            Requirements wanted;
            wanted.grid.extents[0] = shape[0];
            return wanted;
        }
        void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
            for (int64_t y = window.begin[0]; y < window.end[0]; ++y) {
                row(pack[0].first<float>() + y * pack[0].desc->strides[0],
                    pack[1].first<float>() + y * pack[1].desc->strides[0], shape[1]);
            }
        }
        RowKernel row;
        Dims shape;
    };
    RowKernel row_;
};

Verdict check_rows(RowKernel row) {
    const Value keys = Value::mapping({{"op", "activation"},
                                       {"fn", "relu"},
                                       {"shape", Dims{5, 7}},
                                       {"padding", Value::mapping({{"left", 1}, {"right", 2}})}});
    const Case checked = resolve_case(keys, built_in_catalogue(), 0);
    Job job;
    job.problem = checked.problem;
    job.layout = plan_data(checked, 0);
    std::vector<std::byte> block(job.layout.bytes);
    make_data(checked, job.layout, block.data());
    const std::byte* const start = block.data();
    job.data = std::make_shared<CaseData>(*checked.op, job.problem, job.layout, start);
    RowBackend backend(std::move(row));
    HostDevice device;
    Scheduler scheduler;
    Activity activity{};
    WorkerContext context{backend, device, scheduler, activity};
    return check_job(context, *checked.op, job).verdict;
}

Verdict check_with_afterthought(const RowKernel& afterthought) {
    return check_rows([&](const float* src, float* dst, int64_t columns) {
        right_row(src, dst, columns);
        afterthought(src, dst, columns);
    });
}

TEST(Checker, PassesARightKernel) {
    const Verdict verdict = check_rows(right_row);
    EXPECT_EQ(verdict.status, CaseStatus::pass) << verdict.detail;
}

TEST(Checker, NamesTheSideAndTheFirstElementOfAPaddingWrite) {
    const Verdict verdict =
        check_with_afterthought([](const float*, float* dst, int64_t columns) { dst[columns] = 0; });
    EXPECT_EQ(verdict.reason, Reason::padding_write);
    EXPECT_THAT(verdict.detail, HasSubstr("5 elements of dst's right padding"));
    EXPECT_THAT(verdict.detail, HasSubstr("[0,6]"));
    EXPECT_THAT(verdict.detail, HasSubstr("all values are right"));
}

TEST(Checker, SeesASumIntoPaddingThoughNaNAndHugePoisonsAbsorbIt) {
    const Verdict verdict =
        check_with_afterthought([](const float*, float* dst, int64_t columns) { dst[columns] += 1; });
    EXPECT_EQ(verdict.reason, Reason::padding_write);
}

TEST(Checker, SeesPaddingCopiedToPadding) {
    const Verdict verdict = check_with_afterthought([](const float* src, float* dst, int64_t) { dst[-1] = src[-1]; });
    EXPECT_EQ(verdict.reason, Reason::padding_write);
}

TEST(Checker, SeesPaddingMultipliedByZero) {
    const Verdict verdict = check_with_afterthought([](const float* src, float* dst, int64_t) { *dst += 0 * src[-1]; });
    EXPECT_EQ(verdict.reason, Reason::padding_read);
    EXPECT_EQ(verdict.tensor, "src");
}

TEST(Checker, TellsAnUnwrittenElementFromAWrongOne) {
    EXPECT_EQ(
        check_rows([](const float* src, float* dst, int64_t columns) { right_row(src, dst, columns - 1); }).reason,
        Reason::unwritten);
    const Verdict wrong = check_with_afterthought([](const float*, float* dst, int64_t) { dst[3] *= 1.000001F; });
    EXPECT_EQ(wrong.reason, Reason::mismatch);
}

TEST(Checker, SeesTheOldOutputRead) {
    const Verdict verdict = check_rows([](const float* src, float* dst, int64_t columns) {
        const float old = *dst;
        right_row(src, dst, columns);
        *dst += 0 * old;
    });
    EXPECT_EQ(verdict.reason, Reason::stale_state);
}

TEST(Checker, SeesAModifiedInput) {
    const Verdict verdict =
        check_with_afterthought([](const float* src, float* dst, int64_t) { const_cast<float&>(*src) = *dst; });
    EXPECT_EQ(verdict.reason, Reason::input_modified);
}

TEST(CheckerDeathTest, StopsAWriteToAnInputThatIsUndone) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto borrow = [](const float* src, float*, int64_t) {
        volatile auto* borrowed = const_cast<float*>(src);
        const float kept = *borrowed;
        *borrowed = 0;
        *borrowed = kept;
    };
    EXPECT_DEATH(check_with_afterthought(borrow), "");
}

}  // namespace
}  // namespace aclbench
