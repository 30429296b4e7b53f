#include <cfloat>
#include <numeric>

#include "ops/norm/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/norm/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/math-inl.h"
#include "ops/kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::norm::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;
using rowwise::packed_row;
using rowwise::row_of;
using rowwise::Source;

/// Goes through the positions of a walk, and divides only where its innermost axis ends.
class Cursor {
public:
    HWY_INLINE Cursor(const StridedAxes& axes, int64_t position) : axes_(axes), position_(position) {}

    HWY_INLINE PerTensor next() {
        if (left_ == 0) {
            at_ = position_ == 0 ? PerTensor{} : offsets_at(axes_, position_);
            left_ = axes_[0].extent - (position_ == 0 ? 0 : position_ % axes_[0].extent);
        } else {
            at_ = {at_[0] + axes_[0].strides[0], at_[1] + axes_[0].strides[1], at_[2] + axes_[0].strides[2]};
        }
        --left_;
        ++position_;
        return at_;
    }

private:
    const StridedAxes& axes_;
    int64_t position_;
    int64_t left_ = 0;
    PerTensor at_{};
};

/// The mean square less the squared mean needs one pass, but cancels unless the mean is small against the deviation.
/// Where it is not, the squares are summed again around the mean.
struct Moments {
    float mean;
    float variance;

    static HWY_INLINE Moments of(float sum, float squares, float share) {
        const float mean = sum * share;
        return {mean, squares * share - mean * mean};
    }
    HWY_INLINE bool is_precise() const { return mean == 0 || (2 * mean * mean <= variance && variance <= FLT_MAX); }
    HWY_INLINE float factor(float epsilon) const { return 1 / std::sqrt(variance + epsilon); }
};

/// Two sums of squares take turns, so that neither waits for its last addition.
struct Totals {
    Floats sum, squares, other_squares;

    static HWY_INLINE Totals zero() { return {floats(0), floats(0), floats(0)}; }
    HWY_INLINE void add(Floats x) {
        const Floats next = hn::MulAdd(x, x, squares);
        sum += x;
        squares = other_squares;
        other_squares = next;
    }
    HWY_INLINE float all_squares() const { return Sum::across(squares + other_squares); }
};

/// One set is written while a later one is measured, so that reads from memory and writes to it overlap.
template <class Format>
class Along {
public:
    static void run(const SetsJob& job) { Along(job).normalise_all(); }

private:
    static constexpr int64_t item = Format::item_bytes;

    struct Set {
        PerTensor at;
        float mean;
        float factor;
    };

    explicit HWY_INLINE Along(const SetsJob& job)
        : job_(job),
          row_(job.layout->row),
          rows_(position_count(job.layout->rows)),
          share_(1 / static_cast<float>(job.layout->set_size)) {}

    HWY_INLINE void normalise_all() const {
        // A short set would otherwise wait for the square root of the one just measured.
        const int64_t lead = job_.layout->set_size <= 1024 ? 2 : 1;
        Cursor lines(job_.layout->lines, job_.begin);
        Set sets[2] = {};
        for (int64_t index = 0; index < std::min(lead, job_.end - job_.begin); ++index) {
            const PerTensor at = lines.next();
            sets[index] = measured(at, totals_around(0, at[1]));
        }
        for (int64_t index = job_.begin; index < job_.end; ++index) {
            Set& set = sets[(index - job_.begin) & (lead - 1)];
            const bool has_later = index + lead < job_.end;
            const PerTensor later = has_later ? lines.next() : set.at;
            const Totals totals = write_set(set, later[1]);
            if (has_later) {
                set = measured(later, totals);
            }
        }
    }

    HWY_NOINLINE Totals totals_around(float centre, int64_t first) const {
        const Format format(ByteCoding{});
        Totals totals = Totals::zero();
        Cursor rows(job_.layout->rows, 0);
        for (int64_t row = 0; row < rows_; ++row) {
            const Source src = row_of(job_.src, first + rows.next()[1], row_.strides[1], item);
            for_each_vector<Format>(0, row_.extent, src.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                totals.add(filled(read(format, src, at, extent) - floats(centre), floats(0), extent));
            });
        }
        return totals;
    }

    HWY_INLINE Set measured(const PerTensor& at, const Totals& totals) const {
        Moments moments = Moments::of(job_.layout->centred ? Sum::across(totals.sum) : 0, totals.all_squares(), share_);
        if (!moments.is_precise()) {
            moments.variance = totals_around(moments.mean, at[1]).all_squares() * share_;
        }
        return {at, moments.mean, moments.factor(job_.layout->epsilon)};
    }

    /// Gives the totals of the set that starts at `later`.
    HWY_INLINE Totals write_set(const Set& set, int64_t later) const {
        const Format format(ByteCoding{});
        const Floats mean = floats(set.mean);
        const Floats factor = floats(set.factor);
        const bool shares_weights = row_.strides[2] == 0;
        const bool has_bias = job_.bias != nullptr;
        const bool packed = row_.strides[1] == 1 && row_.strides[2] <= 1;
        const int64_t row_step = (rows_ > 1 ? job_.layout->rows : job_.layout->lines)[0].strides[0];
        Totals totals = Totals::zero();
        Cursor rows(job_.layout->rows, 0);
        for (int64_t row = 0; row < rows_; ++row) {
            const PerTensor within = rows.next();
            const Source src = row_of(job_.src, set.at[1] + within[1], row_.strides[1], item);
            const Source next = row_of(job_.src, later + within[1], row_.strides[1], item);
            const Source scale = row_of(job_.scale, set.at[2] + within[2], row_.strides[2], item);
            const Source bias = has_bias ? row_of(job_.bias, set.at[2] + within[2], row_.strides[2], item) : scale;
            const Floats shared_scale = shares_weights ? first_of(scale) : floats(1);
            const Floats shared_bias = shares_weights && has_bias ? first_of(bias) : floats(0);
            write_row(format, row_of(job_.dst, set.at[0] + within[0], row_.strides[0], item), row_.extent, packed,
                      Writing::of_rows(job_.streams, row_step * item),
                      [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                          prefetch(next.at(at) + prefetch_distance);
                          totals.add(read(format, next, at, extent));
                          const Floats normalised = (read(format, src, at, extent) - mean) * factor;
                          if (shares_weights) {
                              return hn::MulAdd(normalised, shared_scale, shared_bias);
                          }
                          return hn::MulAdd(normalised, read(format, scale, at, extent),
                                            has_bias ? read(format, bias, at, extent) : shared_bias);
                      });
        }
        return totals;
    }

    static HWY_INLINE Floats first_of(Source row) {
        const typename Format::StoredTag tag;
        return Format(ByteCoding{})
            .decode(hn::Set(tag, *reinterpret_cast<const hn::TFromD<decltype(tag)>*>(row.first)));
    }

    SetsJob job_;
    StridedAxis row_;
    int64_t rows_;
    float share_;
};

/// Some neighbouring groups of one image, with totals for each channel.
template <class Format>
class Across {
public:
    static void run(const SetsJob& job) {
        const int64_t groups = job.layout->row.extent / job.layout->lines_in_set;
        for (int64_t set = job.begin; set < job.end;) {
            const int64_t count = std::min(job.end - set, groups - set % groups);
            const Across part(job, set / groups, set % groups, count);
            part.measure();
            part.write_all();
            set += count;
        }
    }

private:
    static constexpr int64_t item = Format::item_bytes;

    Across(const SetsJob& job, int64_t image, int64_t first_group, int64_t groups)
        : job_(job),
          layout_(*job.layout),
          channels_(groups * layout_.lines_in_set),
          first_(offsets_at(layout_.lines, image)),
          means_(job.scratch),
          sums_(means_ + job.pitch),
          squares_(sums_ + job.pitch) {
        for (size_t tensor = 0; tensor < first_.size(); ++tensor) {
            first_[tensor] += first_group * layout_.lines_in_set * layout_.row.strides[tensor];
        }
    }

    HWY_NOINLINE void sum_around_means() const {
        const Format format(ByteCoding{});
        const FloatTag tag;
        const float* means = means_;
        float* sums = sums_;
        float* squares = squares_;
        std::fill_n(sums, 2 * job_.pitch, 0.0F);
        Cursor pixels(layout_.rows, 0);
        for (int64_t left = position_count(layout_.rows); left > 0; --left) {
            const Source src = row_of(job_.src, first_[1] + pixels.next()[1], layout_.row.strides[1], item);
            for_each_vector<Format>(0, channels_, src.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                prefetch(src.at(at) + prefetch_distance);
                const Floats x = read(format, src, at, extent) - hn::Load(tag, means + at);
                hn::Store(hn::Load(tag, sums + at) + x, tag, sums + at);
                hn::Store(hn::MulAdd(x, x, hn::Load(tag, squares + at)), tag, squares + at);
            });
        }
    }

    /// Leaves each channel's mean in `means_`, and its factor in `sums_`.
    void measure() const {
        const int64_t width = layout_.lines_in_set;
        const float share = 1 / static_cast<float>(layout_.set_size);
        const auto total = [&](const float* first) { return std::accumulate(first, first + width, 0.0F); };
        std::fill_n(means_, job_.pitch, 0.0F);
        sum_around_means();
        bool is_precise = true;
        for (int64_t at = 0; at < channels_; at += width) {
            const Moments moments = Moments::of(total(sums_ + at), total(squares_ + at), share);
            is_precise &= moments.is_precise();
            std::fill_n(means_ + at, width, moments.mean);
            std::fill_n(sums_ + at, width, moments.factor(layout_.epsilon));
        }
        if (!is_precise) {
            sum_around_means();
            for (int64_t at = 0; at < channels_; at += width) {
                std::fill_n(sums_ + at, width, Moments{0, total(squares_ + at) * share}.factor(layout_.epsilon));
            }
        }
    }

    void write_all() const {
        const Format format(ByteCoding{});
        const bool has_bias = job_.bias != nullptr;
        const Source scale = row_of(job_.scale, first_[2], 1, item);
        const Source bias = has_bias ? row_of(job_.bias, first_[2], 1, item) : scale;
        const Source means = packed_row(means_);
        const Source factors = packed_row(sums_);
        const Writing writing = Writing::of_rows(job_.streams, layout_.rows[0].strides[0] * item);
        Cursor pixels(layout_.rows, 0);
        for (int64_t left = position_count(layout_.rows); left > 0; --left) {
            const PerTensor pixel = pixels.next();
            const Source src = row_of(job_.src, first_[1] + pixel[1], layout_.row.strides[1], item);
            write_row(format, row_of(job_.dst, first_[0] + pixel[0], layout_.row.strides[0], item), channels_,
                      src.packed, writing, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                          prefetch(src.at(at) + prefetch_distance);
                          const Floats centred = read(format, src, at, extent) - read(F32(), means, at, extent);
                          return hn::MulAdd(centred * read(F32(), factors, at, extent), read(format, scale, at, extent),
                                            has_bias ? read(format, bias, at, extent) : floats(0));
                      });
        }
    }

    const SetsJob& job_;
    const Layout& layout_;
    int64_t channels_;
    PerTensor first_;
    float* means_;
    float* sums_;
    float* squares_;
};

SetsRoutine target_sets_routine(DType dtype, bool across) {
    return across ? float_routine<Across>(dtype) : float_routine<Along>(dtype);
}

}  // namespace
}  // namespace aclbench::norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::norm {

HWY_EXPORT(target_sets_routine);

SetsRoutine sets_routine(DType dtype, bool across) {
    return HWY_DYNAMIC_DISPATCH(target_sets_routine)(dtype, across);
}

}  // namespace aclbench::norm
#endif
