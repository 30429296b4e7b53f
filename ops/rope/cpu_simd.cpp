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
    static void run(const Block& given) {
        Block b = given;
        const bool packed = b.src.packed && b.cos.packed && b.sin.packed && b.dst.packed;
        // Only whole lines can be streamed.
        const uintptr_t ends = reinterpret_cast<uintptr_t>(b.dst.first) | b.steps[dst_index] | b.end * item;
        b.streams = b.streams && packed && ends % cache_line == 0 && b.pairs % lanes == 0;
        for (int64_t position = 0; position < b.positions; ++position) {
            for_each_vector<Format>(0, b.pairs, packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                prefetch(b.src.at(2 * at) + prefetch_distance);
                prefetch(b.src.at(2 * at + lanes) + prefetch_distance);
                const Floats cosines = load(b.cos, at, extent);
                const Floats sines = load(b.sin, at, extent);
                if (b.interleaved) {
                    turn_neighbours(b, 2 * at, 0, cosines, sines, half_of(extent, 0));
                    turn_neighbours(b, 2 * at + lanes, 1, cosines, sines, half_of(extent, 1));
                } else {
                    const Floats real = load(b.src, at, extent);
                    const Floats imaginary = load(b.src, at + b.pairs, extent);
                    store(hn::NegMulAdd(imaginary, sines, real * cosines), b, at, extent);
                    store(hn::MulAdd(real, sines, imaginary * cosines), b, at + b.pairs, extent);
                }
            });
            for_each_vector<Format>(2 * b.pairs, b.end, packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                prefetch(b.src.at(at) + prefetch_distance);
                store(load(b.src, at, extent), b, at, extent);
            });
            b.src.first += b.steps[src_index];
            b.cos.first += b.steps[cos_index];
            b.sin.first += b.steps[sin_index];
            b.dst.first += b.steps[dst_index];
        }
    }

private:
    static constexpr int64_t item = Format::item_bytes;
    static constexpr int64_t lanes = Format::lanes;

    template <class Extent>
    static HWY_INLINE Floats load(Source row, int64_t at, Extent extent) {
        return read(Format(ByteCoding{}), row, at, extent);
    }

    static HWY_INLINE void store(Floats value, const Block& b, int64_t at, Part part) {
        write(Format(ByteCoding{}), value, b.dst, at, part);
    }

    static HWY_INLINE void store(Floats value, const Block& b, int64_t at, Whole /*extent*/) {
        const typename Format::StoredTag tag;
        auto* to = reinterpret_cast<hn::TFromD<decltype(tag)>*>(b.dst.first + at * item);
        const auto stored = Format(ByteCoding{}).encode(value);
        if constexpr (lanes * item >= 16) {
            if (b.streams) {
                return hn::Stream(stored, tag, to);
            }
        }
        hn::StoreU(stored, tag, to);
    }

    /// The elements that go with the lower or the upper half of a vector of angles.
    static HWY_INLINE Whole half_of(Whole whole, int64_t /*half*/) { return whole; }
    static HWY_INLINE Part half_of(Part part, int64_t half) {
        return {std::clamp<int64_t>(2 * part.end - half * lanes, 0, lanes)};
    }

    template <class Extent>
    static HWY_INLINE void turn_neighbours(const Block& b, int64_t at, uint32_t half, Floats cosines, Floats sines,
                                           Extent extent) {
        const Words lane = hn::Iota(WordTag(), half * lanes);
        const auto twice = hn::IndicesFromVec(FloatTag(), hn::ShiftRight<1>(lane));
        const Floats even_signs = from_bits(hn::ShiftLeft<31>(lane + words(1)));
        const Floats x = load(b.src, at, extent);
        store(hn::MulAdd(hn::Reverse2(FloatTag(), x), hn::TableLookupLanes(sines, twice) ^ even_signs,
                         x * hn::TableLookupLanes(cosines, twice)),
              b, at, extent);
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
