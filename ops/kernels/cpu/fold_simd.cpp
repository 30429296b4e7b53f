#include "ops/kernels/cpu/fold.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/kernels/cpu/fold_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/math-inl.h"
#include "ops/kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {
namespace {

/// Folds some of a row's terms into the lanes of `total`.
template <class Way, class Format, class Extent>
HWY_INLINE Floats fold_vector(const Format& format, Source row, int64_t at, Extent extent, Floats total) {
    prefetch(row.at(at) + prefetch_distance);
    return Way::of(total, filled(read(format, row, at, extent), floats(Way::identity), extent));
}

/// A long row is best left to the processor's own prefetcher, in as few instructions as can be: the more lines that the
/// processor sees ahead, the more it fetches at once.
template <class Way, class Format>
HWY_INLINE Floats fold_packed_row(const Format& format, const std::byte* first, int64_t count, Floats total) {
    constexpr int64_t lanes = Format::lanes;
    const Source row{first, Format::item_bytes, true};
    int64_t at = 0;
    if (count >= 4 * lanes) {
        Floats other = floats(Way::identity);
        for (; at + 2 * lanes <= count; at += 2 * lanes) {
            total = Way::of(total, read(format, row, at, Whole()));
            other = Way::of(other, read(format, row, at + lanes, Whole()));
        }
        total = Way::of(total, other);
    }
    for (; at + lanes <= count; at += lanes) {
        total = fold_vector<Way>(format, row, at, Whole(), total);
    }
    return at < count ? fold_vector<Way>(format, row, at, Part{count % lanes}, total) : total;
}

/// Folds each output's rows by `add_row(first, total)`.
template <class Format, class Way, class AddRow>
HWY_INLINE void fold_rows(const FoldJob& job, const AddRow& add_row) {
    // Memory is read in order, even where that means coming back to each total.
    const int64_t together = job.row_stride > job.output_stride && job.outputs > 1 ? 1 : job.rows;
    for (int64_t first_row = 0; first_row < job.rows; first_row += together) {
        for (int64_t output = 0; output < job.outputs; ++output) {
            Floats total = filled(floats(job.totals[output]), floats(Way::identity), Part{1});
            for (int64_t row = first_row; row < first_row + together; ++row) {
                total = add_row(job.first + (output * job.output_stride + row * job.row_stride) * Format::item_bytes,
                                total);
            }
            job.totals[output] = Way::across(total);
        }
    }
}

/// A vector holds terms of one output.
template <class Format, class Way>
void fold_along(const FoldJob& given) {
    const FoldJob job = given;
    const Format format(job.coding);
    if (job.term_stride != 1) {
        fold_rows<Format, Way>(job, [&](const std::byte* first, Floats total) ACLBENCH_VECTOR_LAMBDA {
            const Source row = row_of(first, 0, job.term_stride, Format::item_bytes);
            for (int64_t at = 0; at < job.terms; at += Format::lanes) {
                total = fold_vector<Way>(format, row, at, Part{HWY_MIN(Format::lanes, job.terms - at)}, total);
            }
            return total;
        });
    } else if (job.terms < Format::lanes) {
        fold_rows<Format, Way>(job, [&](const std::byte* first, Floats total) ACLBENCH_VECTOR_LAMBDA {
            return fold_vector<Way>(format, {first, Format::item_bytes, true}, 0, Part{job.terms}, total);
        });
    } else {
        fold_rows<Format, Way>(job, [&](const std::byte* first, Floats total) ACLBENCH_VECTOR_LAMBDA {
            return fold_packed_row<Way>(format, first, job.terms, total);
        });
    }
}

/// Each visit to the totals brings `group` terms.
template <int64_t group, class Way, class Format>
HWY_INLINE void fold_group(const Format& format, Source row, int64_t outputs, int64_t term_step, float* totals) {
    for_each_vector<Format>(0, outputs, row.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
        const auto term = [&](int64_t index)
                              ACLBENCH_VECTOR_LAMBDA { return read(format, row.moved(index * term_step), at, extent); };
        Floats terms = term(0);
        if constexpr (group == 2) {
            terms = Way::of(terms, term(1));
        }
        hn::StoreU(Way::of(hn::LoadU(FloatTag(), totals + at), terms), FloatTag(), totals + at);
    });
}

/// A vector holds neighbouring outputs.
template <class Format, class Way>
void fold_across(const FoldJob& given) {
    const FoldJob job = given;
    const Format format(job.coding);
    const int64_t step = job.term_stride * Format::item_bytes;
    // Rows are best read one at a time, unless they are so short that each would wait for the totals of the last.
    const int64_t paired = job.outputs <= 4 * Format::lanes ? job.terms - 1 : 0;
    for (int64_t index = 0; index < job.rows; ++index) {
        const Source row = row_of(job.first, index * job.row_stride, job.output_stride, Format::item_bytes);
        int64_t term = 0;
        for (; term < paired; term += 2) {
            fold_group<2, Way>(format, row.moved(term * step), job.outputs, step, job.totals);
        }
        for (; term < job.terms; ++term) {
            fold_group<1, Way>(format, row.moved(term * step), job.outputs, step, job.totals);
        }
    }
}

template <class Format>
void write_totals(const float* totals, int64_t count, const Fold& fold, Target dst) {
    const Floats scale = floats(fold.scale);
    write_row(Format(fold.dst), dst, count, true, {}, [&](int64_t at, auto /*extent*/) ACLBENCH_VECTOR_LAMBDA {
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
