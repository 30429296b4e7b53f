#include "check/draw.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include <numeric>
#include <unordered_map>
#include "base/arithmetic.h"
#include "base/parallel.h"
#include "base/random.h"

namespace aclbench {
namespace {

constexpr int64_t draw_chunk = 2048;

/// Random bits almost never hit the patterns that a copy through a float register changes: -0, a signalling NaN, a
/// subnormal, an infinity.
void plant_fragile_patterns(DType dtype, int64_t count, Random& random, std::byte* elements) {
    const int64_t bytes = item_size(dtype);
    const DType carrier = is_float(dtype) ? dtype : bytes == 2 ? DType::f16 : bytes == 4 ? DType::f32 : DType::f64;
    const int fraction = precision_bits(carrier) - 1;
    const uint64_t sign = uint64_t{1} << (8 * bytes - 1);
    const uint64_t infinity = (sign - 1) >> fraction << fraction;
    const std::array<uint64_t, 6> patterns{sign, infinity + 1, 1, infinity, sign | (infinity + 3), 0};
    const int64_t first = random.between(0, 2);
    for (int64_t planted = 0; planted < std::min<int64_t>(ceil_div(count, 3), 12); ++planted) {
        std::memcpy(elements + random.between(0, count - 1) * bytes, &patterns[(first + planted) % patterns.size()],
                    bytes);
    }
}

void draw_bits(DType dtype, int64_t count, Random& random, std::byte* elements) {
    const int64_t bytes = count * item_size(dtype);
    int64_t done = 0;
    for (; done + 8 <= bytes; done += 8) {
        const uint64_t word = random.bits();
        std::memcpy(elements + done, &word, 8);
    }
    const uint64_t last = random.bits();
    std::memcpy(elements + done, &last, bytes - done);
    for (int64_t index = 0; dtype == DType::boolean && index < count; ++index) {
        elements[index] &= std::byte{1};
    }
    if (item_size(dtype) > 1) {
        plant_fragile_patterns(dtype, count, random, elements);
    }
}

void draw_numbers(const Distribution& distribution, DType dtype, int64_t count, Random& random, double* values) {
    using Kind = Distribution::Kind;
    const double a = distribution.a;
    const double b = distribution.b;
    const auto draw_each = [&](auto draw) { std::generate_n(values, count, draw); };
    const bool whole = distribution.kind == Kind::integers || distribution.kind == Kind::nonzero ||
                       (distribution.kind == Kind::uniform && !is_float(dtype));
    if (whole && std::max(std::fabs(a), std::fabs(b)) < 0x1p53) {
        const int64_t low = std::llrint(a);
        const int64_t high = std::llrint(b);
        const bool skip_zero = distribution.kind == Kind::nonzero && low <= 0 && high >= 0 && low < high;
        draw_each([&] {
            const int64_t drawn = random.between(low, skip_zero ? high - 1 : high);
            return static_cast<double>(drawn + static_cast<int64_t>(skip_zero && drawn >= 0));
        });
    } else if (distribution.kind == Kind::normal) {
        draw_each([&] { return a + b * random.normal(); });
    } else if (distribution.kind == Kind::either_sign) {
        draw_each([&] {
            const double signed_unit = 2 * random.unit() - 1;
            return std::copysign(a + (b - a) * std::fabs(signed_unit), signed_unit);
        });
    } else if (distribution.kind == Kind::any_scale) {
        draw_each([&] {
            const double signed_unit = 2 * random.unit() - 1;
            const int64_t exponent = random.between(static_cast<int64_t>(a), static_cast<int64_t>(b) - 1);
            // Rounding to a narrow type must not carry the value into the next power of two, which may be infinite.
            return std::copysign(1 + 0.99 * std::fabs(signed_unit), signed_unit) *
                   std::bit_cast<double>((exponent + 1023) << 52);
        });
    } else {
        draw_each([&] { return a == b ? a : a + (b - a) * random.unit(); });
    }
    for (int64_t index = 0; distribution.positive && index < count; ++index) {
        values[index] = std::fabs(values[index]);
    }
    for (int64_t index = 0; distribution.density < 1 && index < count; ++index) {
        values[index] = random.chance(distribution.density) ? values[index] : 0;
    }
}

/// Recipes are written for wider types, and must not fill an f8 tensor with NaNs or infinities.
void encode_drawn(DType dtype, double* values, int64_t count, std::byte* stored) {
    for (int64_t index = 0; is_f8(dtype) && index < count; ++index) {
        if (std::isfinite(values[index]) || (dtype == DType::f8e4m3 && std::isinf(values[index]))) {
            values[index] = std::clamp(values[index], lowest_value(dtype), highest_value(dtype));
        }
    }
    encode(dtype, values, count, stored);
}

double ramp_at(const Distribution& ramp, int64_t position, int64_t count) {
    const double share = position == 0 ? 0
                         : position == count - 1
                             ? 1
                             : 0.1 + 0.8 * static_cast<double>(position) / static_cast<double>(count);
    return ramp.a + (ramp.b - ramp.a) * share;
}

void draw_indices(const Distribution& distribution, DType dtype, int64_t count, uint64_t seed, std::byte* elements) {
    const Dims& extents = distribution.extents;
    const int64_t length = std::ssize(extents);
    const int64_t places = std::max<int64_t>(element_count(extents), 1);
    Random random(seed);
    // A shuffle of all places, of which only the moved ones are stored.
    std::unordered_map<int64_t, int64_t> moved;
    const auto place_at = [&](int64_t slot) { return moved.contains(slot) ? moved[slot] : slot; };
    for (int64_t tuple = 0; tuple < count / length; ++tuple) {
        const int64_t taken = distribution.kind == Distribution::Kind::distinct && tuple < places ? tuple : 0;
        // Faults gather at the ends, which a uniform choice from a long axis would seldom meet.
        int64_t place = random.chance(0.1) ? random.pick({taken, places - 1}) : random.between(taken, places - 1);
        if (distribution.kind == Distribution::Kind::distinct && tuple < places) {
            const int64_t replacement = place_at(taken);
            moved[std::exchange(place, place_at(place))] = replacement;
        }
        for (int64_t axis = length; axis-- > 0;) {
            const int64_t extent = std::max<int64_t>(extents[axis], 1);
            const auto index = static_cast<double>(place % extent - (random.chance(distribution.a) ? extent : 0));
            encode(dtype, &index, 1, elements + (tuple * length + axis) * item_size(dtype));
            place /= extent;
        }
    }
}

/// Which elements of one line a mask covers: those in [begin, end), each with the chance `share`, and never `spared`.
struct MaskedPart {
    int64_t begin = 0;
    int64_t end = 0;
    double share = 1;
    int64_t spared = -1;
};

MaskedPart draw_masked_part(int64_t length, Random& random) {
    const int64_t any = random.between(0, length - 1);
    return random.pick<MaskedPart>({{0, 1},
                                    {length - 1, length},
                                    {any, any + 1},
                                    {0, any},
                                    {any + 1, length},
                                    {0, length, 0.5, any},
                                    {0, length, 1, any},
                                    {0, length - 1},
                                    {0, length},
                                    {0, length}});
}

}  // namespace

void edit_lines(const LineEdit& edit, const TensorDesc& tensor, uint64_t seed, std::byte* elements) {
    if (edit.kind == LineEdit::Kind::none) {
        return;
    }
    Random random(seed);
    const int64_t axis = edit.axis >= 0 ? edit.axis : random.between(0, tensor.rank() - 1);
    const int64_t length = tensor.shape[axis];
    const int64_t step = dense_strides(tensor.shape)[axis];
    const int64_t lines = tensor.count() / length;
    const int64_t certain = random.between(0, lines - 1);
    for (int64_t line = 0; line < lines; ++line) {
        const bool spikes = edit.kind == LineEdit::Kind::spike;
        if (!random.chance(edit.share) && line != certain && !(spikes && (line == 0 || line == lines - 1))) {
            continue;
        }
        const auto element_at = [&](int64_t index) {
            return elements + ((line / step * length + index) * step + line % step) * tensor.item_bytes();
        };
        if (spikes) {
            for (const int64_t index : {int64_t{0}, random.between(0, length - 1), length - 1}) {
                double spike = random.pick(edit.values) * (1 + random.unit() / 4);
                encode_drawn(tensor.dtype, &spike, 1, element_at(index));
            }
            continue;
        }
        const double value = random.pick(edit.values);
        const bool shifts = edit.kind == LineEdit::Kind::shift;
        const MaskedPart part = shifts ? MaskedPart{0, length} : draw_masked_part(length, random);
        for (int64_t index = part.begin; index < part.end; ++index) {
            if (index == part.spared || (part.share < 1 && !random.chance(part.share))) {
                continue;
            }
            std::byte* element = element_at(index);
            double edited = value;
            if (shifts) {
                decode(tensor.dtype, element, 1, &edited);
                edited += value;
            }
            encode_drawn(tensor.dtype, &edited, 1, element);
        }
    }
}

void plant_zeros_and_ties(DType dtype, int64_t count, uint64_t seed, std::byte* elements) {
    const auto plant = [&]<class Word>(Word* words) {
        Random random(seed);
        Word previous = words[0];
        for (int64_t position = 0; position < count; ++position) {
            // A table, since a branch on the roll would be mispredicted half of the time.
            const std::array<Word, 4> choices{0, previous, words[position], words[position]};
            previous = words[position] = choices[random.between(0, 3)];
        }
    };
    if (item_size(dtype) == 1) {
        plant(reinterpret_cast<uint8_t*>(elements));
    } else if (item_size(dtype) == 2) {
        plant(reinterpret_cast<uint16_t*>(elements));
    } else if (item_size(dtype) == 4) {
        plant(reinterpret_cast<uint32_t*>(elements));
    } else {
        plant(reinterpret_cast<uint64_t*>(elements));
    }
}

void draw_blocks(const Distribution& distribution, DType dtype, int64_t count, uint64_t seed, std::byte* blocks) {
    const int64_t bytes = item_size(dtype);
    draw_elements({}, DType::u8, count * bytes, seed, blocks);
    // No quantizer gives -128, whose negation a byte cannot hold, and kernels count on that.
    std::replace(blocks, blocks + count * bytes, std::byte{0x80}, std::byte{0x81});
    parallel_ranges(
        ceil_div(count, draw_chunk), draw_chunk * item_length(dtype), [&](int64_t first_chunk, int64_t end_chunk) {
            std::vector<double> elements(item_length(dtype));
            for (int64_t chunk = first_chunk; chunk < end_chunk; ++chunk) {
                Random random(hash_combine(mix64(seed), chunk));
                for (int64_t index = chunk * draw_chunk; index < std::min(count, (chunk + 1) * draw_chunk); ++index) {
                    std::byte* block = blocks + index * bytes;
                    double scale = 1;
                    encode(DType::f16, &scale, 1, block + block_scale_offset(dtype));
                    decode(dtype, block, 1, elements.data());
                    const double squares = std::inner_product(elements.begin(), elements.end(), elements.begin(), 1.0);
                    draw_numbers(distribution, DType::f32, 1, random, &scale);
                    const double size = std::fabs(scale) / std::sqrt(squares / static_cast<double>(elements.size()));
                    scale = scale == 0
                                ? 0
                                : std::copysign(
                                      std::clamp(size, smallest_normal(DType::f16), highest_value(DType::f16)), scale);
                    encode(DType::f16, &scale, 1, block + block_scale_offset(dtype));
                }
            }
        });
}

void draw_elements(const Distribution& distribution, DType dtype, int64_t count, uint64_t seed, std::byte* elements) {
    if (!distribution.extents.empty()) {
        return draw_indices(distribution, dtype, count, seed, elements);
    }
    parallel_ranges(ceil_div(count, draw_chunk), draw_chunk, [&](int64_t first_chunk, int64_t end_chunk) {
        std::array<double, draw_chunk> values;
        for (int64_t chunk = first_chunk; chunk < end_chunk; ++chunk) {
            Random random(hash_combine(seed, chunk));
            const int64_t size = std::min(draw_chunk, count - chunk * draw_chunk);
            std::byte* target = elements + chunk * draw_chunk * item_size(dtype);
            if (distribution.kind == Distribution::Kind::bits) {
                draw_bits(dtype, size, random, target);
            } else if (distribution.kind == Distribution::Kind::ramp) {
                for (int64_t index = 0; index < size; ++index) {
                    values[index] = ramp_at(distribution, chunk * draw_chunk + index, count);
                }
                encode_drawn(dtype, values.data(), size, target);
            } else {
                draw_numbers(distribution, dtype, size, random, values.data());
                encode_drawn(dtype, values.data(), size, target);
            }
            for (int64_t index = 0; distribution.base != 0 && item_size(dtype) == 8 && index < size; ++index) {
                reinterpret_cast<uint64_t*>(target)[index] += distribution.base;
            }
        }
    });
}

}  // namespace aclbench
