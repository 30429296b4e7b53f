#include <cfloat>

#include "base/arithmetic.h"
#include "ops/attention/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/attention/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/math-inl.h"
#include "ops/kernels/cpu/rows-inl.h"
#include "ops/kernels/cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::attention::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;
using rowwise::Source;

constexpr int64_t lanes = F32::lanes;
constexpr int64_t float_bytes = sizeof(float);
constexpr int64_t most_vectors = cpu::HWY_NAMESPACE::vector_registers / 8;
/// Floats in each row of a wide tile's matrices.
constexpr int64_t width = most_vectors * lanes;

HWY_INLINE Floats load(const float* from) {
    return hn::Load(FloatTag(), from);
}

HWY_INLINE void store(Floats value, float* to) {
    hn::Store(value, FloatTag(), to);
}

HWY_INLINE Floats exponential(Floats x) {
    return PowerOfTwo(x * floats(log2_e)).value();
}

/// A query whose keys are all hidden gets zeros.
HWY_INLINE Floats reciprocal(Floats sum) {
    return hn::IfThenZeroElse(sum == floats(0), floats(1) / sum);
}

cpu::TargetMatrix matrix_at(float* first, int64_t row_floats, int64_t column_floats) {
    return {reinterpret_cast<std::byte*>(first), row_floats * float_bytes, column_floats * float_bytes};
}

cpu::SourceMatrix as_source(cpu::TargetMatrix matrix) {
    return {matrix.first, matrix.row_step, matrix.column_step};
}

/// Calls `visit(a tensor's rows, the tile's first row for them, their count)`, for as few pieces as it can.
template <class Matrix, class Visit>
void for_each_head(const Tile& tile, Matrix matrix, int64_t head_step, const Visit& visit) {
    if (tile.queries == 1) {
        return visit(Matrix{matrix.first, head_step, matrix.column_step}, 0, tile.heads);
    }
    for (int64_t head = 0; head < tile.heads; ++head, matrix.first += head_step) {
        visit(matrix, head * tile.queries, tile.queries);
    }
}

void load_queries(const Tile& tile, cpu::TargetMatrix to) {
    for_each_head(tile, tile.q, tile.q_head_step, [&](cpu::SourceMatrix from, int64_t row, int64_t count) {
        (*tile.widen)(from, to.from(row, 0), count, tile.geometry->head_dim);
    });
}

void store_results(const Tile& tile, cpu::TargetMatrix from) {
    for_each_head(tile, tile.dst, tile.dst_head_step, [&](cpu::TargetMatrix to, int64_t row, int64_t count) {
        (*tile.narrow)(as_source(from).from(row, 0), to, count, tile.geometry->v_head_dim);
    });
}

/// result[row] = result[row] * kept + the sum over terms of left(row, term) * right[term]. Rows of `right` and `result`
/// have a lane for each query.
struct Product {
    const float* left;
    int64_t row_step;
    int64_t term_step;
    const float* right;
    int64_t terms;
    float* result;
    /// Null stands for a factor of 0.
    const float* kept;
};

template <int64_t rows, int64_t vectors>
HWY_NOINLINE void multiply_rows(const Product& p, int64_t first_row) {
    const float* left = p.left + first_row * p.row_step;
    float* result = p.result + first_row * width;
    const int64_t row_step = p.row_step;
    const int64_t term_step = p.term_step;
    Floats sums[rows][vectors];
    ACLBENCH_UNROLLED for (int64_t row = 0; row < rows; ++row) {
        ACLBENCH_UNROLLED for (int64_t v = 0; v < vectors; ++v) {
            sums[row][v] =
                p.kept != nullptr ? load(result + row * width + v * lanes) * load(p.kept + v * lanes) : floats(0);
        }
    }
    const float* end = p.right + p.terms * width;
    for (const float* right = p.right; right != end; right += width, left += term_step) {
        Floats factors[vectors];
        ACLBENCH_UNROLLED for (int64_t v = 0; v < vectors; ++v) {
            factors[v] = load(right + v * lanes);
        }
        ACLBENCH_UNROLLED for (int64_t row = 0; row < rows; ++row) {
            const Floats element = floats(left[row * row_step]);
            ACLBENCH_UNROLLED for (int64_t v = 0; v < vectors; ++v) {
                sums[row][v] = hn::MulAdd(element, factors[v], sums[row][v]);
            }
        }
    }
    ACLBENCH_UNROLLED for (int64_t row = 0; row < rows; ++row) {
        ACLBENCH_UNROLLED for (int64_t v = 0; v < vectors; ++v) {
            store(sums[row][v], result + row * width + v * lanes);
        }
    }
}

template <int64_t vectors = most_vectors>
void multiply(const Product& p, int64_t rows, int64_t used_vectors) {
    if constexpr (vectors > 1) {
        if (used_vectors < vectors) {
            return multiply<vectors - 1>(p, rows, used_vectors);
        }
    }
    int64_t row = 0;
    // Eight rows are better done as four and four than as six and two single ones.
    for (; rows - row >= 6 && rows - row != 8; row += 6) {
        multiply_rows<6, vectors>(p, row);
    }
    for (; rows - row >= 4; row += 4) {
        multiply_rows<4, vectors>(p, row);
    }
    for (; row < rows; ++row) {
        multiply_rows<1, vectors>(p, row);
    }
}

/// Each lane belongs to one query. Keys and values are then used as they lie, an element at a time, and the softmax
/// never crosses lanes.
class WideTile {
public:
    static int64_t scratch_floats(const Geometry& g) {
        return width * (g.head_dim + g.v_head_dim + 2 * block_keys) +
               round_up(block_keys * std::max(g.head_dim, g.v_head_dim), rowwise::widest_vector);
    }

    static void run(const Tile& tile) { WideTile(tile).answer(); }

private:
    explicit WideTile(const Tile& tile)
        : tile_(tile),
          g_(*tile.geometry),
          vectors_(ceil_div(tile.rows(), lanes)),
          queries_(tile.scratch),
          results_(queries_ + g_.head_dim * width),
          scores_(results_ + g_.v_head_dim * width),
          mask_(scores_ + block_keys * width),
          widened_(mask_ + block_keys * width),
          shares_mask_((tile.queries == 1 || tile.mask.row_step == 0) &&
                       (tile.heads == 1 || tile.mask_head_step == 0)) {}

    void answer() {
        if (tile_.rows() % lanes != 0) {
            std::fill_n(queries_, g_.head_dim * width, 0.0F);
            std::fill_n(mask_, g_.has_mask ? block_keys * width : 0, 0.0F);
        }
        load_queries(tile_, matrix_at(queries_, 1, width));
        for (int64_t row = 0; row < width; ++row) {
            // Finite, so that a query that has met nothing but -infinity keeps a sum of 0.
            largest_[row] = -FLT_MAX;
            sums_[row] = 0;
            positions_[row] = static_cast<float>(row % tile_.queries);
        }
        for (int64_t first = 0; first < tile_.keys(); first += block_keys) {
            const int64_t keys = std::min(block_keys, tile_.keys() - first);
            const cpu::SourceMatrix k = as_floats(tile_.k.from(first, 0), keys, g_.head_dim);
            multiply(product_of(k, queries_, g_.head_dim, scores_, nullptr), keys, vectors_);
            if (g_.has_mask) {
                load_mask(first, keys);
            }
            for (int64_t v = 0; v < vectors_; ++v) {
                weigh(first, keys, v * lanes);
            }
            const cpu::SourceMatrix v = as_floats(tile_.v.from(first, 0), keys, g_.v_head_dim);
            multiply(product_of(v.transposed(), scores_, keys, results_, first > 0 ? kept_ : nullptr), g_.v_head_dim,
                     vectors_);
        }
        for (int64_t at = 0; at < vectors_ * lanes; at += lanes) {
            const Floats factor = reciprocal(load(sums_ + at));
            for (float* result = results_ + at; result < scores_; result += width) {
                store(load(result) * factor, result);
            }
        }
        store_results(tile_, matrix_at(results_, 1, width));
    }

    static Product product_of(cpu::SourceMatrix left, const float* right, int64_t terms, float* result,
                              const float* kept) {
        return {reinterpret_cast<const float*>(left.first),
                left.row_step / float_bytes,
                left.column_step / float_bytes,
                right,
                terms,
                result,
                kept};
    }

    cpu::SourceMatrix as_floats(cpu::SourceMatrix block, int64_t keys, int64_t length) const {
        if (tile_.widen->only_copies()) {
            return block;
        }
        (*tile_.widen)(block, matrix_at(widened_, length, 1), keys, length);
        return as_source(matrix_at(widened_, length, 1));
    }

    void load_mask(int64_t first, int64_t keys) const {
        if (shares_mask_) {
            return (*tile_.widen)(tile_.mask.from(0, first), matrix_at(mask_, keys, 1), 1, keys);
        }
        for_each_head(tile_, tile_.mask.from(0, first), tile_.mask_head_step,
                      [&](cpu::SourceMatrix from, int64_t row, int64_t count) {
                          (*tile_.widen)(from, matrix_at(mask_ + row, 1, width), count, keys);
                      });
    }

    /// Turns one vector of queries' products into powers, relative to each query's largest score so far.
    HWY_NOINLINE void weigh(int64_t first, int64_t keys, int64_t at) {
        float* scores = scores_ + at;
        const Floats before = load(largest_ + at);
        const int64_t seen_by_all = g_.keys_seen_by(tile_.first_query) - first;
        const Floats scale = floats(g_.scale);
        const bool has_mask = g_.has_mask;
        const bool shares_mask = shares_mask_;
        const float* mask = mask_;
        Floats largest = before;
        Floats other_largest = before;
        for (int64_t key = 0; key < keys; ++key) {
            Floats score = load(scores + key * width) * scale;
            if (has_mask) {
                score += shares_mask ? floats(mask[key]) : load(mask + key * width + at);
            }
            if (key >= seen_by_all) {
                const auto hidden = load(positions_ + at) <= floats(static_cast<float>(key - seen_by_all));
                score = hn::IfThenElse(hidden, floats(-INFINITY), score);
            }
            store(score, scores + key * width);
            // Two maxima take turns, so that neither waits for its last step.
            const Floats next = hn::Max(largest, score);
            largest = other_largest;
            other_largest = next;
        }
        // The maximum need not keep a NaN, which reaches the result through the sum.
        largest = hn::Max(largest, other_largest);
        Floats sum = floats(0);
        for (int64_t key = 0; key < keys; ++key) {
            const Floats power = exponential(load(scores + key * width) - largest);
            store(power, scores + key * width);
            sum += power;
        }
        const Floats kept = exponential(before - largest);
        store(kept, kept_ + at);
        store(hn::MulAdd(load(sums_ + at), kept, sum), sums_ + at);
        store(largest, largest_ + at);
    }

    HWY_ALIGN float largest_[width] = {};
    HWY_ALIGN float sums_[width] = {};
    /// By how much the latest block has lowered what was summed before it.
    HWY_ALIGN float kept_[width] = {};
    /// Of each lane's query within the tile.
    HWY_ALIGN float positions_[width] = {};
    const Tile& tile_;
    const Geometry& g_;
    int64_t vectors_;
    float* queries_;
    float* results_;
    float* scores_;
    float* mask_;
    float* widened_;
    bool shares_mask_;
};

/// Few enough that their keys and values stay in the first cache for all of a thin tile's queries.
constexpr int64_t thin_keys = 16;

int64_t padded(int64_t length) {
    return round_up(length, rowwise::widest_vector);
}

/// For the steps of a decoder, whose time goes into reading keys and values. Vectors run along the head.
template <class Format>
class ThinTile {
public:
    static void run(const Tile& tile) {
        const Geometry& g = *tile.geometry;
        const int64_t q_pitch = padded(g.head_dim);
        const int64_t result_pitch = padded(g.v_head_dim);
        float* queries = tile.scratch;
        float* results = queries + tile.rows() * q_pitch;
        std::fill_n(queries, tile.rows() * (q_pitch + result_pitch), 0.0F);
        load_queries(tile, matrix_at(queries, q_pitch, 1));
        Query states[most_thin_rows];
        for (int64_t row = 0; row < tile.rows(); ++row) {
            const std::byte* mask =
                tile.mask.from(row % tile.queries, 0).first + row / tile.queries * tile.mask_head_step;
            states[row] = {queries + row * q_pitch,
                           results + row * result_pitch,
                           {mask, tile.mask.column_step, tile.mask.column_step == Format::item_bytes},
                           g.keys_seen_by(tile.first_query + row % tile.queries),
                           floats(-FLT_MAX),
                           floats(0)};
        }
        for (int64_t first = 0; first < tile.keys(); first += thin_keys) {
            for (int64_t row = 0; row < tile.rows(); ++row) {
                if (first < states[row].keys) {
                    add_block(tile, states[row], first, std::min(thin_keys, states[row].keys - first));
                }
            }
        }
        for (int64_t row = 0; row < tile.rows(); ++row) {
            const Floats factor = reciprocal(hn::SumOfLanes(FloatTag(), states[row].sum));
            for (int64_t at = 0; at < g.v_head_dim; at += lanes) {
                store(load(states[row].results + at) * factor, states[row].results + at);
            }
        }
        store_results(tile, matrix_at(results, result_pitch, 1));
    }

private:
    struct Query {
        const float* elements;
        float* results;
        Source mask;
        int64_t keys;
        /// The same in every lane.
        Floats largest;
        /// Spread over the lanes.
        Floats sum;
    };

    /// Four rows of a block, of which the last is repeated where the block ends.
    static HWY_INLINE std::array<Source, 4> four_rows(cpu::SourceMatrix block, int64_t first, int64_t keys) {
        const auto row = [&](int64_t key) {
            return Source{block.from(std::min(key, keys - 1), 0).first, block.column_step,
                          block.column_step == Format::item_bytes};
        };
        return {row(first), row(first + 1), row(first + 2), row(first + 3)};
    }

    static HWY_INLINE void add_block(const Tile& tile, Query& query, int64_t first, int64_t keys) {
        const Format format(ByteCoding{});
        const Geometry& g = *tile.geometry;
        HWY_ALIGN float scores[thin_keys] = {};
        for (int64_t key = 0; key < keys; key += 4) {
            const std::array<Source, 4> rows = four_rows(tile.k.from(first, 0), key, keys);
            const int64_t ahead = thin_keys * tile.k.row_step;
            Floats sums[4] = {floats(0), floats(0), floats(0), floats(0)};
            for_each_vector<Format>(0, g.head_dim, rows[0].packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                const Floats elements = load(query.elements + at);
                ACLBENCH_UNROLLED for (size_t index = 0; index < 4; ++index) {
                    prefetch(rows[index].at(at) + ahead);
                    sums[index] = hn::MulAdd(read(format, rows[index], at, extent), elements, sums[index]);
                }
            });
            ACLBENCH_UNROLLED for (int64_t index = 0; index < 4; ++index) {
                scores[key + index] = Sum::across(sums[index]);
            }
        }
        const Floats kept = weigh(g, query, first, keys, scores);
        for (int64_t key = 0; key < keys; key += 4) {
            const std::array<Source, 4> rows = four_rows(tile.v.from(first, 0), key, keys);
            const int64_t ahead = thin_keys * tile.v.row_step;
            const Floats weights[4] = {floats(scores[key]), floats(scores[key + 1]), floats(scores[key + 2]),
                                       floats(scores[key + 3])};
            const Floats factor = key == 0 ? kept : floats(1);
            float* results = query.results;
            for_each_vector<Format>(
                0, g.v_head_dim, rows[0].packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                    Floats sum = load(results + at) * factor;
                    ACLBENCH_UNROLLED for (size_t index = 0; index < 4; ++index) {
                        prefetch(rows[index].at(at) + ahead);
                        sum = hn::MulAdd(read(format, rows[index], at, extent), weights[index], sum);
                    }
                    store(sum, results + at);
                });
        }
    }

    /// Turns products into powers, with zeros past the last key. Gives the factor for what was summed before.
    static HWY_INLINE Floats weigh(const Geometry& g, Query& query, int64_t first, int64_t keys, float* scores) {
        Floats largest = query.largest;
        for (int64_t at = 0; at < thin_keys; at += lanes) {
            const Part part{std::clamp<int64_t>(keys - at, 0, lanes)};
            const Floats added = g.has_mask ? read(Format(ByteCoding{}), query.mask, first + at, part) : floats(0);
            const Floats score = filled(hn::MulAdd(load(scores + at), floats(g.scale), added), floats(-INFINITY), part);
            store(score, scores + at);
            largest = hn::Max(largest, score);
        }
        largest = hn::MaxOfLanes(FloatTag(), largest);
        const Floats kept = exponential(query.largest - largest);
        query.largest = largest;
        query.sum *= kept;
        for (int64_t at = 0; at < thin_keys; at += lanes) {
            const Floats power = exponential(load(scores + at) - largest);
            store(power, scores + at);
            query.sum += power;
        }
        return kept;
    }
};

TileRoutine target_tile_routine(const Geometry& g, DType dtype, bool thin) {
    if (thin) {
        return {float_routine<ThinTile>(dtype), most_thin_rows, 1,
                most_thin_rows * (padded(g.head_dim) + padded(g.v_head_dim))};
    }
    return {WideTile::run, width, lanes, padded(WideTile::scratch_floats(g))};
}

}  // namespace
}  // namespace aclbench::attention::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::attention {

HWY_EXPORT(target_tile_routine);

TileRoutine tile_routine(const Geometry& geometry, DType dtype, bool thin) {
    return HWY_DYNAMIC_DISPATCH(target_tile_routine)(geometry, dtype, thin);
}

}  // namespace aclbench::attention
#endif
