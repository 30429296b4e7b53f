#include "ops/kernels/cpu/indexed_copy.h"

#include <array>

#include "base/arithmetic.h"
#include "ops/kernels/cpu/rows.h"

namespace aclbench::indexed {
namespace {

/// Neighbouring outputs that read evenly spaced positions of an axis, or none at all.
struct Stretch {
    int64_t position;
    int64_t direction;
    int64_t count;
    bool is_filled = false;
};

Stretch stretch_at(const Axis& axis, int64_t output) {
    if (axis.edge == Edge::none) {
        return {output, 1, axis.extent - output};
    }
    int64_t position = axis.start + output;
    if (axis.edge == Edge::wrap || axis.edge == Edge::reflect) {
        position %= axis.period();
        if (position >= axis.length) {
            return {axis.period() - position, -1, axis.period() - position};
        }
    } else if (position < 0) {
        return {0, 0, -position, axis.edge == Edge::fill};
    } else if (position >= axis.length) {
        return {axis.length - 1, 0, axis.extent - output, axis.edge == Edge::fill};
    }
    return {position, 1, axis.length - position};
}

/// Ends the stretch where the mask changes. `place` is that of its first element.
void apply_mask(Stretch& stretch, int64_t place, int64_t step, int64_t length) {
    const bool is_inside = place >= 0 && place < length;
    stretch.is_filled |= !is_inside;
    const int64_t distance = step > 0 ? (is_inside ? length : 0) - place : place + 1 - (is_inside ? 0 : length);
    if (step != 0 && distance > 0) {
        stretch.count = std::min(stretch.count, ceil_div(distance, std::abs(step)));
    }
}

int64_t looked_up(const Copy& copy, const void* indices, int64_t at) {
    int64_t offset = 0;
    for (const Lookup& lookup : copy.lookups) {
        offset += read_index(indices, at + lookup.indices, copy.index_bytes, lookup.length) * lookup.src;
    }
    return offset;
}

template <class Word>
void copy_words(Word* to, int64_t to_step, const Word* from, int64_t from_step, int64_t count) {
    constexpr int64_t short_run = 8;
    if (to_step == 1 && from_step == 1 && count > short_run) {
        std::memcpy(to, from, count * sizeof(Word));
    } else if (to_step == 1 && from_step == 0 && count > 2 * short_run) {
        // A block that is already written serves as the source of the rest.
        std::fill_n(to, short_run, *from);
        for (int64_t done = short_run, more = 0; done < count; done += more) {
            more = std::min({done, count - done, int64_t{2048}});
            std::memcpy(to + done, to, more * sizeof(Word));
        }
    } else {
        for (int64_t index = 0; index < count; ++index) {
            to[index * to_step] = from[index * from_step];
        }
    }
}

/// The outputs [begin, end) along the innermost axis.
template <class Word>
void copy_row(const Copy& copy, const Buffers& buffers, Spot row, bool is_filled, int64_t begin, int64_t end) {
    const Axis& axis = copy.axes[0];
    const Word fill = copy.fill_offset >= 0 ? static_cast<const Word*>(buffers.second)[copy.fill_offset]
                                            : static_cast<Word>(copy.fill);
    Word* dst = static_cast<Word*>(buffers.dst) + row.dst;
    const Word* src = static_cast<const Word*>(buffers.src);
    if (axis.indices != 0) {
        for (int64_t at = begin; at < end; ++at) {
            dst[at * axis.dst] =
                src[row.src + at * axis.src + looked_up(copy, buffers.second, row.indices + at * axis.indices)];
        }
        return;
    }
    row.src += looked_up(copy, buffers.second, row.indices);
    while (begin < end) {
        Stretch stretch = is_filled ? Stretch{0, 0, end - begin, true} : stretch_at(axis, begin);
        apply_mask(stretch, row.mask + begin * axis.mask, axis.mask, copy.mask_length);
        const int64_t count = std::min(stretch.count, end - begin);
        copy_words(dst + begin * axis.dst, axis.dst,
                   stretch.is_filled ? &fill : src + (row.src + stretch.position * axis.src),
                   stretch.is_filled ? 0 : stretch.direction * axis.src, count);
        begin += count;
    }
}

class IndexedCopyKernel final : public Kernel {
public:
    explicit IndexedCopyKernel(const Copy& copy) : copy_(simplified(copy)), positions_(copy_.positions()) {}

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{ceil_div(positions_, cell), 1, 1}, rowwise::elements_per_thread / cell};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        run_copy(copy_, {pack.output().buffer, pack[0].buffer, pack[1].buffer}, window.begin[0] * cell,
                 std::min(window.end[0] * cell, positions_));
    }

private:
    static constexpr int64_t cell = 64;

    Copy copy_;
    int64_t positions_;
};

}  // namespace

void run_copy(const Copy& copy, const Buffers& buffers, int64_t begin, int64_t end) {
    const auto routine = copy.item_bytes == 1   ? copy_row<uint8_t>
                         : copy.item_bytes == 2 ? copy_row<uint16_t>
                         : copy.item_bytes == 4 ? copy_row<uint32_t>
                                                : copy_row<uint64_t>;
    const size_t rank = copy.axes.size();
    std::array<int64_t, max_rank + 1> at{};
    for (int64_t axis = 0, rest = begin; rest > 0; rest /= copy.axes[axis++].extent) {
        at[axis] = rest % copy.axes[axis].extent;
    }
    while (begin < end) {
        Spot row = copy.first;
        bool is_filled = false;
        for (size_t index = 1; index < rank; ++index) {
            const Axis& axis = copy.axes[index];
            const Stretch stretch = stretch_at(axis, at[index]);
            row = {row.dst + at[index] * axis.dst, row.src + stretch.position * axis.src,
                   row.indices + at[index] * axis.indices, row.mask + at[index] * axis.mask};
            is_filled |= stretch.is_filled;
        }
        const int64_t count = std::min(copy.axes[0].extent - at[0], end - begin);
        routine(copy, buffers, row, is_filled, at[0], at[0] + count);
        begin += count;
        at[0] = 0;
        for (size_t index = 1; index < rank && ++at[index] == copy.axes[index].extent; ++index) {
            at[index] = 0;
        }
    }
}

std::unique_ptr<Kernel> cpu_kernel(const Copy& copy) {
    return std::make_unique<IndexedCopyKernel>(copy);
}

}  // namespace aclbench::indexed
