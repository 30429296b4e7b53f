#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/rope/rope.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/rope/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::rope::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;
using rowwise::row_of;
using rowwise::Source;
using rowwise::Target;

/// Some positions of one head.
struct Block {
    Source src, cos, sin;
    Target dst;
    /// In bytes, from one position to the next, for each Operand.
    std::array<int64_t, 4> steps;
    int64_t positions;
    int64_t pairs;
    /// Elements from `2 * pairs` up to here are copied.
    int64_t end;
    bool interleaved;
    bool streams;
};

template <class Format>
class Rotation {
public:
    static void run(const Block& b) {
        const bool packed = b.src.packed && b.cos.packed && b.sin.packed && b.dst.packed;
        if (!packed || (b.pairs | b.end) % lanes != 0) {
            return turn_rows<false>(b, packed, b.interleaved, false);
        }
        // Only aligned vectors that fill whole lines can be streamed.
        const uintptr_t starts = reinterpret_cast<uintptr_t>(b.dst.first) | b.steps[dst_index];
        const bool streams = b.streams && starts % (lanes * item) == 0 &&
                             (b.steps[dst_index] == b.end * item || (starts | b.end * item) % cache_line == 0);
        b.interleaved ? turn_rows<true>(b, true, true, streams) : turn_rows<true>(b, true, false, streams);
    }

private:
    static constexpr int64_t item = Format::item_bytes;
    static constexpr int64_t lanes = Format::lanes;

    /// Where a row is written.
    struct Output {
        Target row;
        bool streams;
    };

    template <bool has_whole_vectors>
    static HWY_INLINE void turn_rows(const Block& b, bool packed, bool interleaved, bool streams) {
        const auto row = [&](auto first, Operand index, int64_t position) {
            const auto moved = first.moved(position * b.steps[index]);
            return has_whole_vectors ? decltype(first){moved.first, item, true} : moved;
        };
        const auto cover = [&](int64_t at, int64_t end, const auto& visit) ACLBENCH_VECTOR_LAMBDA {
            if constexpr (has_whole_vectors) {
                for (; at < end; at += lanes) {
                    visit(at, Whole());
                }
            } else {
                for_each_vector<Format>(at, end, packed, visit);
            }
        };
        const int64_t pairs = b.pairs;
        for (int64_t position = 0; position < b.positions; ++position) {
            const Source src = row(b.src, src_index, position);
            const Source cos = row(b.cos, cos_index, position);
            const Source sin = row(b.sin, sin_index, position);
            const Output dst{row(b.dst, dst_index, position), streams};
            cover(0, pairs, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                for (int64_t line = 0; line < 2 * lanes * item; line += cache_line) {
                    prefetch(src.at(2 * at) + line + streaming_distance);
                }
                const Floats cosines = load(cos, at, extent);
                const Floats sines = load(sin, at, extent);
                if (interleaved) {
                    turn_neighbours(src, dst, 2 * at, 0, cosines, sines, half_of(extent, 0));
                    turn_neighbours(src, dst, 2 * at + lanes, 1, cosines, sines, half_of(extent, 1));
                } else {
                    const Floats real = load(src, at, extent);
                    const Floats imaginary = load(src, at + pairs, extent);
                    store(hn::NegMulAdd(imaginary, sines, real * cosines), dst, at, extent);
                    store(hn::MulAdd(real, sines, imaginary * cosines), dst, at + pairs, extent);
                }
            });
            cover(2 * pairs, b.end, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                prefetch(src.at(at) + streaming_distance);
                store(load(src, at, extent), dst, at, extent);
            });
        }
    }

    template <class Extent>
    static HWY_INLINE Floats load(Source row, int64_t at, Extent extent) {
        return read(Format(ByteCoding{}), row, at, extent);
    }

    static HWY_INLINE void store(Floats value, const Output& dst, int64_t at, Part part) {
        write(Format(ByteCoding{}), value, dst.row, at, part);
    }

    static HWY_INLINE void store(Floats value, const Output& dst, int64_t at, Whole /*extent*/) {
        write_whole(Format(ByteCoding{}), value, dst.row.first + at * item, dst.streams);
    }

    /// The elements that go with the lower or the upper half of a vector of angles.
    static HWY_INLINE Whole half_of(Whole whole, int64_t /*half*/) { return whole; }
    static HWY_INLINE Part half_of(Part part, int64_t half) {
        return {std::clamp<int64_t>(2 * part.end - half * lanes, 0, lanes)};
    }

    template <class Extent>
    static HWY_INLINE void turn_neighbours(Source src, const Output& dst, int64_t at, uint32_t half, Floats cosines,
                                           Floats sines, Extent extent) {
        const Words lane = hn::Iota(WordTag(), half * lanes);
        const auto twice = hn::IndicesFromVec(FloatTag(), hn::ShiftRight<1>(lane));
        const Floats even_signs = from_bits(hn::ShiftLeft<31>(lane + words(1)));
        const Floats x = load(src, at, extent);
        store(hn::MulAdd(hn::Reverse2(FloatTag(), x), hn::TableLookupLanes(sines, twice) ^ even_signs,
                         x * hn::TableLookupLanes(cosines, twice)),
              dst, at, extent);
    }
};

/// A cell is a block of positions of one head. The heads come last, so that they find their angles in the cache.
class BlocksKernel final : public Kernel {
public:
    explicit BlocksKernel(const Problem& problem)
        : shape_(problem.output().shape),
          routine_(float_routine<Rotation>(problem.dtype())),
          item_(problem.output().item_bytes()),
          pairs_(problem.tensors[cos_index].shape[2]),
          end_(problem.in_place() ? 2 * pairs_ : shape_[3]),
          interleaved_(problem.flag("interleaved")),
          streams_(rowwise::streams_output(problem)) {
        for (size_t index = 0; index < strides_.size(); ++index) {
            strides_[index] = strides_of(problem.tensors[index]);
        }
        // A block runs through the heads instead where they are the nearer in memory.
        if (shape_[2] == 1 || (shape_[1] > 1 && strides_[dst_index][1] < strides_[dst_index][2])) {
            std::swap(shape_[1], shape_[2]);
            for (std::array<int64_t, 4>& strides : strides_) {
                std::swap(strides[1], strides[2]);
            }
        }
        block_ = std::clamp<int64_t>(rowwise::elements_per_thread / shape_[3], 1, shape_[2]);
    }

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{shape_[0], ceil_div(shape_[2], block_), shape_[1]},
                       rowwise::elements_per_thread / (block_ * shape_[3])};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        for (int64_t sequence = window.begin[0]; sequence < window.end[0]; ++sequence) {
            for (int64_t block = window.begin[1]; block < window.end[1]; ++block) {
                for (int64_t head = window.begin[2]; head < window.end[2]; ++head) {
                    run_block(pack, sequence, head, block * block_);
                }
            }
        }
        if (streams_) {
            rowwise::end_streaming();
        }
    }

private:
    void run_block(const TensorPack& pack, int64_t sequence, int64_t head, int64_t position) const {
        const auto row = [&](Operand index, auto* first) {
            const std::array<int64_t, 4>& s = strides_[index];
            return row_of(first, sequence * s[0] + head * s[1] + position * s[2], s[3], item_);
        };
        const auto source = [&](Operand index) { return row(index, pack[index].first<const std::byte>()); };
        routine_({source(src_index),
                  source(cos_index),
                  source(sin_index),
                  row(dst_index, pack.output().first<std::byte>()),
                  {strides_[0][2] * item_, strides_[1][2] * item_, strides_[2][2] * item_, strides_[3][2] * item_},
                  std::min(block_, shape_[2] - position),
                  pairs_,
                  end_,
                  interleaved_,
                  streams_});
    }

    Dims shape_;
    void (*routine_)(const Block&);
    int64_t item_;
    int64_t pairs_;
    int64_t end_;
    bool interleaved_;
    bool streams_;
    std::array<std::array<int64_t, 4>, 4> strides_{};
    int64_t block_ = 1;
};

std::unique_ptr<Kernel> configure(const Problem& problem) {
    return std::make_unique<BlocksKernel>(problem);
}

}  // namespace
}  // namespace aclbench::rope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::rope {

HWY_EXPORT(configure);

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", [](const Problem& problem) { return HWY_DYNAMIC_DISPATCH(configure)(problem); }}};
}

}  // namespace aclbench::rope
#endif
