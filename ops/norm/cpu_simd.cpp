#include <cfloat>
#include <numeric>

#include "ops/norm/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/norm/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/math-inl.h"
#include "ops/kernels/cpu/rows-inl.h"
#include "ops/kernels/cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::norm::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;
using rowwise::packed_row;
using rowwise::row_of;
using rowwise::Source;
using rowwise::Target;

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

/// The most sets whose statistics are found together, so that one's square root does not hold up the next.
constexpr int64_t block_sets = 16;

template <class Format>
HWY_INLINE Floats first_of(const std::byte* address) {
    const typename Format::StoredTag tag;
    return Format(ByteCoding{}).decode(hn::Set(tag, *reinterpret_cast<const hn::TFromD<decltype(tag)>*>(address)));
}

/// Evenly spaced rows, which are either whole sets or all part of one.
struct Rectangle {
    const std::byte* src;
    const std::byte* scale;
    const std::byte* bias;
    std::byte* dst;
    /// The src of a later rectangle of the same size.
    const std::byte* later;
    StridedAxis columns;
    StridedAxis rows;
    /// 1 if each row is a set, and else 0.
    int64_t set_step;
    bool streams;
};

struct Statistics {
    float means[block_sets];
    float factors[block_sets];
    /// Of the later rectangle.
    float sums[block_sets];
    float squares[block_sets];
};

enum class Weights { one_for_each_row, scale, scale_and_bias };

/// For packed rows. It writes one rectangle while it sums the later one, so that reads from memory and
/// writes to it overlap.
template <class Format, Weights weights>
HWY_NOINLINE void write_and_sum(const Rectangle& given, Statistics& s) {
    constexpr int64_t item = Format::item_bytes;
    constexpr int64_t lanes = Format::lanes;
    const Format format(ByteCoding{});
    const int64_t end = given.columns.extent;
    const bool streams = given.streams;
    for (int64_t row = 0; row < given.rows.extent; ++row) {
        const int64_t set = row * given.set_step;
        const std::byte* src = given.src + row * given.rows.strides[1] * item;
        const std::byte* later = given.later + row * given.rows.strides[1] * item;
        const std::byte* scale = given.scale + row * given.rows.strides[2] * item;
        const std::byte* bias = given.bias != nullptr ? given.bias + row * given.rows.strides[2] * item : nullptr;
        std::byte* dst = given.dst + row * given.rows.strides[0] * item;
        const bool is_shared = weights == Weights::one_for_each_row;
        const Floats mean = floats(s.means[set]);
        const Floats factor = floats(s.factors[set]);
        const Floats shared_scale = is_shared ? first_of<Format>(scale) : floats(1);
        const Floats shared_bias = is_shared && bias != nullptr ? first_of<Format>(bias) : floats(0);
        Floats sum = floats(0);
        Floats squares = floats(0);
        Floats other_squares = floats(0);
        const auto step = [&](int64_t at, auto extent, Floats& own_squares) ACLBENCH_VECTOR_LAMBDA {
            const auto load = [&](const std::byte* from) ACLBENCH_VECTOR_LAMBDA {
                return read(format, Source{from, item, true}, at, extent);
            };
            const Floats x = load(later);
            own_squares = hn::MulAdd(x, x, own_squares);
            sum += x;
            return hn::MulAdd((load(src) - mean) * factor, is_shared ? shared_scale : load(scale),
                              weights == Weights::scale_and_bias ? load(bias) : shared_bias);
        };
        const auto fetch_ahead = [&](int64_t byte) ACLBENCH_VECTOR_LAMBDA {
            prefetch(later + byte + prefetch_distance / 2);
            if (!streams) {
                prefetch(dst + byte + prefetch_distance);
            }
        };
        int64_t at = 0;
        for (; at + 2 * lanes <= end; at += 2 * lanes) {
            for (int64_t line = 0; line < 2 * lanes * item; line += cache_line) {
                fetch_ahead(at * item + line);
            }
            const Floats first = step(at, Whole(), squares);
            const Floats second = step(at + lanes, Whole(), other_squares);
            write_whole(format, first, dst + at * item, streams);
            write_whole(format, second, dst + (at + lanes) * item, streams);
        }
        if (at + lanes <= end) {
            fetch_ahead(at * item);
            write_whole(format, step(at, Whole(), squares), dst + at * item, streams);
            at += lanes;
        }
        if (at < end) {
            fetch_ahead(at * item);
            write(format, step(at, Part{end - at}, squares), Target{dst, item, true}, at, Part{end - at});
        }
        s.sums[set] += Sum::across(sum);
        s.squares[set] += Sum::across(squares + other_squares);
    }
}

/// Sets whose vectors run along their rows.
template <class Format>
class Along {
public:
    static void run(const SetsJob& job) { Along(job).normalise_all(); }

private:
    static constexpr int64_t item = Format::item_bytes;

    /// Neighbouring sets.
    struct Block {
        PerTensor at;
        int64_t sets;
    };

    explicit Along(const SetsJob& job)
        : job_(job),
          layout_(*job.layout),
          rows_(position_count(layout_.rows)),
          share_(1 / static_cast<float>(layout_.set_size)),
          most_sets_(rows_ > 1 ? 1 : std::clamp<int64_t>(2048 / layout_.set_size, 1, block_sets)),
          is_packed_(layout_.row.strides[0] == 1 && layout_.row.strides[1] == 1 && layout_.row.strides[2] <= 1),
          streams_(job.streams && can_stream()) {}

    /// Only aligned vectors that fill whole lines can be streamed.
    bool can_stream() const {
        int64_t starts = static_cast<int64_t>(reinterpret_cast<uintptr_t>(job_.dst)) / item;
        for (const StridedAxes* axes : {&layout_.rows, &layout_.lines}) {
            for (const StridedAxis& axis : *axes) {
                starts |= axis.extent > 1 ? axis.strides[0] : 0;
            }
        }
        const int64_t bytes = layout_.row.extent * item;
        const bool fills_lines = (starts * item | bytes) % cache_line == 0 || row_axis().strides[0] * item == bytes;
        return (starts | layout_.row.extent) % Format::lanes == 0 && fills_lines;
    }

    const StridedAxis& row_axis() const { return rows_ > 1 ? layout_.rows[0] : layout_.lines[0]; }

    Block block_at(int64_t set) const {
        const int64_t run = layout_.lines[0].extent;
        return set < job_.end
                   ? Block{offsets_at(layout_.lines, set), std::min({most_sets_, job_.end - set, run - set % run})}
                   : Block{{}, 0};
    }

    void normalise_all() {
        Block block = block_at(job_.begin);
        bool is_summed = false;
        for (int64_t set = job_.begin; block.sets > 0;) {
            measure(block, is_summed);
            set += block.sets;
            const Block later = block_at(set);
            is_summed = is_packed_ && later.sets == block.sets;
            write_block(block, is_summed ? later : block);
            block = later;
        }
    }

    void measure(const Block& block, bool is_summed) {
        for (int64_t set = 0; set < block.sets; ++set) {
            const int64_t first = block.at[1] + set * layout_.lines[0].strides[1];
            if (!is_summed) {
                sum_around(0, first, set);
            }
            Moments moments = Moments::of(layout_.centred ? s_.sums[set] : 0, s_.squares[set], share_);
            if (!moments.is_precise()) {
                sum_around(moments.mean, first, set);
                moments.variance = s_.squares[set] * share_;
            }
            s_.means[set] = moments.mean;
            s_.factors[set] = moments.variance + layout_.epsilon;
        }
        for (int64_t at = 0; at < block.sets; at += Format::lanes) {
            hn::StoreU(floats(1) / hn::Sqrt(hn::LoadU(FloatTag(), s_.factors + at)), FloatTag(), s_.factors + at);
        }
        std::fill_n(s_.sums, block_sets, 0.0F);
        std::fill_n(s_.squares, block_sets, 0.0F);
    }

    HWY_NOINLINE void sum_around(float centre, int64_t first, int64_t set) {
        const Format format(ByteCoding{});
        const StridedAxis columns = layout_.row;
        Floats sum = floats(0);
        Floats squares = floats(0);
        Floats other_squares = floats(0);
        Cursor rows(layout_.rows, 0);
        for (int64_t row = 0; row < rows_; ++row) {
            const Source src = row_of(job_.src, first + rows.next()[1], columns.strides[1], item);
            for_each_vector<Format>(0, columns.extent, src.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                prefetch(src.at(at) + prefetch_distance);
                const Floats x = filled(read(format, src, at, extent) - floats(centre), floats(0), extent);
                const Floats next = hn::MulAdd(x, x, squares);
                squares = other_squares;
                other_squares = next;
                sum += x;
            });
        }
        s_.sums[set] = Sum::across(sum);
        s_.squares[set] = Sum::across(squares + other_squares);
    }

    void write_block(const Block& block, const Block& later) {
        const StridedAxis rows{rows_ > 1 ? row_axis().extent : block.sets, row_axis().strides};
        const auto routine = !is_packed_                   ? write_any
                             : layout_.row.strides[2] == 0 ? write_and_sum<Format, Weights::one_for_each_row>
                             : job_.bias == nullptr        ? write_and_sum<Format, Weights::scale>
                                                           : write_and_sum<Format, Weights::scale_and_bias>;
        for (int64_t row = 0; row < rows_; row += rows.extent) {
            const PerTensor within = offsets_at(layout_.rows, row);
            const int64_t weight = (block.at[2] + within[2]) * item;
            routine({job_.src + (block.at[1] + within[1]) * item, job_.scale + weight,
                     job_.bias != nullptr ? job_.bias + weight : nullptr, job_.dst + (block.at[0] + within[0]) * item,
                     job_.src + (later.at[1] + within[1]) * item, layout_.row, rows, rows_ > 1 ? 0 : 1, streams_},
                    s_);
        }
    }

    static void write_any(const Rectangle& given, Statistics& s) {
        const Format format(ByteCoding{});
        const Rectangle r = given;
        const PerTensor& steps = r.columns.strides;
        const bool has_bias = r.bias != nullptr;
        for (int64_t row = 0; row < r.rows.extent; ++row) {
            const Source src = row_of(r.src, row * r.rows.strides[1], steps[1], item);
            const Source scale = row_of(r.scale, row * r.rows.strides[2], steps[2], item);
            const Source bias = has_bias ? row_of(r.bias, row * r.rows.strides[2], steps[2], item) : scale;
            const Floats mean = floats(s.means[row * r.set_step]);
            const Floats factor = floats(s.factors[row * r.set_step]);
            const Target dst = row_of(r.dst, row * r.rows.strides[0], steps[0], item);
            for (int64_t at = 0; at < r.columns.extent; at += Format::lanes) {
                const Part part{std::min(Format::lanes, r.columns.extent - at)};
                const Floats y =
                    hn::MulAdd((read(format, src, at, part) - mean) * factor, read(format, scale, at, part),
                               has_bias ? read(format, bias, at, part) : floats(0));
                write(format, y, dst, at, part);
            }
        }
    }

    const SetsJob& job_;
    const Layout& layout_;
    int64_t rows_;
    float share_;
    int64_t most_sets_;
    bool is_packed_;
    bool streams_;
    Statistics s_{};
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
        std::fill_n(sums_, 2 * job_.pitch, 0.0F);
        const StridedAxis run = layout_.rows[0];
        const int64_t step = run.strides[1] * item;
        const int64_t apart = run.extent / read_streams;
        const int64_t bytes = channels_ * item;
        const int64_t ahead = step == bytes ? read_stream_distance : (read_stream_distance / bytes + 1) * step;
        for (int64_t first = 0, end = position_count(layout_.rows); first < end; first += run.extent) {
            const Source src =
                row_of(job_.src, first_[1] + offsets_at(layout_.rows, first)[1], layout_.row.strides[1], item);
            for (int64_t pixel = 0; pixel < apart; ++pixel) {
                add_pixels<read_streams>(src.moved(pixel * step), apart * step, ahead);
            }
            for (int64_t pixel = read_streams * apart; pixel < run.extent; ++pixel) {
                add_pixels<1>(src.moved(pixel * step), 0, ahead);
            }
        }
    }

    /// Several pixels at a time also spare the totals most of their trips to memory.
    template <int count>
    HWY_INLINE void add_pixels(Source src, int64_t apart, int64_t ahead) const {
        const Format format(ByteCoding{});
        const FloatTag tag;
        const float* means = means_;
        float* sums = sums_;
        float* squares = squares_;
        for_each_vector<Format>(0, channels_, src.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
            const Floats mean = hn::Load(tag, means + at);
            Floats sum = hn::Load(tag, sums + at);
            Floats square = hn::Load(tag, squares + at);
            ACLBENCH_UNROLLED for (int index = 0; index < count; ++index) {
                const Source pixel = src.moved(index * apart);
                prefetch(pixel.at(at) + ahead);
                const Floats x = read(format, pixel, at, extent) - mean;
                sum += x;
                square = hn::MulAdd(x, x, square);
            }
            hn::Store(sum, tag, sums + at);
            hn::Store(square, tag, squares + at);
        });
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
                          prefetch(src.at(at) + streaming_distance);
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
