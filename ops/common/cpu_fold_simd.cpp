#include "ops/common/cpu_fold.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/common/cpu_fold_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/common/cpu_math-inl.h"
#include "ops/common/cpu_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {
namespace {

/// A vector holds terms of one output.
template <class Format, class Way>
void fold_along(const FoldJob& given) {
    constexpr int64_t lanes = Format::lanes;
    const FoldJob job = given;
    const Format format(job.coding);
    const Floats identity = floats(Way::identity);
    for (int64_t output = 0; output < job.outputs; ++output) {
        Floats total = filled(floats(job.totals[output]), identity, Part{1});
        for (int64_t index = 0; index < job.rows; ++index) {
            const Source row = row_of(job.first, output * job.output_stride + index * job.row_stride, job.term_stride,
                                      Format::item_bytes);
            const auto terms = [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                prefetch(row.at(at) + prefetch_distance);
                return filled(read(format, row, at, extent), identity, extent);
            };
            int64_t at = 0;
            for (; row.packed && at + 4 * lanes <= job.terms; at += 4 * lanes) {
                total =
                    Way::of(total, Way::of(Way::of(terms(at, Whole()), terms(at + lanes, Whole())),
                                           Way::of(terms(at + 2 * lanes, Whole()), terms(at + 3 * lanes, Whole()))));
            }
            for_each_vector<Format>(at, job.terms, row.packed, [&](int64_t rest, auto extent) ACLBENCH_VECTOR_LAMBDA {
                total = Way::of(total, terms(rest, extent));
            });
        }
        job.totals[output] = Way::across(total);
    }
}

/// A vector holds neighbouring outputs. Each visit to the totals brings `group` terms.
template <int64_t group, class Way, class Format>
HWY_INLINE void fold_group(const Format& format, Source row, int64_t outputs, int64_t term_step, int64_t ahead,
                           float* totals) {
    for_each_vector<Format>(0, outputs, row.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
        const auto term = [&](int64_t index) ACLBENCH_VECTOR_LAMBDA {
            prefetch_far(row.at(at) + index * term_step + ahead);
            return read(format, row.moved(index * term_step), at, extent);
        };
        Floats terms = term(0);
        if constexpr (group == 4) {
            terms = Way::of(Way::of(terms, term(1)), Way::of(term(2), term(3)));
        }
        hn::StoreU(Way::of(hn::LoadU(FloatTag(), totals + at), terms), FloatTag(), totals + at);
    });
}

template <class Format, class Way>
void fold_across(const FoldJob& given) {
    const FoldJob job = given;
    const Format format(job.coding);
    const int64_t step = job.term_stride * Format::item_bytes;
    const int64_t ahead = step * HWY_MAX(4, 2 * prefetch_distance / (job.outputs * Format::item_bytes));
    for (int64_t index = 0; index < job.rows; ++index) {
        const Source row = row_of(job.first, index * job.row_stride, job.output_stride, Format::item_bytes);
        int64_t term = 0;
        for (; term + 4 <= job.terms; term += 4) {
            fold_group<4, Way>(format, row.moved(term * step), job.outputs, step, ahead, job.totals);
        }
        for (; term < job.terms; ++term) {
            fold_group<1, Way>(format, row.moved(term * step), job.outputs, step, ahead, job.totals);
        }
    }
}

template <class Format>
void write_totals(const float* totals, int64_t count, const Fold& fold, Target dst) {
    const Floats scale = floats(fold.scale);
    write_row(Format(fold.dst), dst, count, true, false, [&](int64_t at, auto /*extent*/) ACLBENCH_VECTOR_LAMBDA {
        return hn::LoadU(FloatTag(), totals + at) * scale;
    });
}

template <class Format, class Way>
FoldRoutines routines_of(const Fold& fold) {
    return {Way::identity, fold.runs_along_terms() ? fold_along<Format, Way> : fold_across<Format, Way>,
            fold_across<F32, Way>, write_totals<Format>};
}

template <class Format>
FoldRoutines routines_for(const Fold& fold) {
    return fold.sums()                    ? routines_of<Format, Sum>(fold)
           : fold.kind == Fold::Kind::max ? routines_of<Format, Largest>(fold)
                                          : routines_of<Format, Smallest>(fold);
}

FoldRoutines target_fold_routines(const Fold& fold, DType dtype) {
    return dtype == DType::f32    ? routines_for<F32>(fold)
           : dtype == DType::f16  ? routines_for<F16>(fold)
           : dtype == DType::bf16 ? routines_for<BF16>(fold)
                                  : routines_for<Quantized>(fold);
}

}  // namespace
}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::rowwise {

HWY_EXPORT(target_fold_routines);

FoldRoutines fold_routines(const Fold& fold, DType dtype) {
    return HWY_DYNAMIC_DISPATCH(target_fold_routines)(fold, dtype);
}

}  // namespace aclbench::rowwise
#endif
