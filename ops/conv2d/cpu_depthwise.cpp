#include "ops/conv2d/cpu_depthwise.h"

#include <cstring>

#include "ops/conv2d/cpu.h"
#include "ops/kernels/cpu/convert.h"

namespace aclbench::conv2d {
namespace {

constexpr int64_t float_bytes = sizeof(float);

/// The width of the filters if neighbouring outputs can share their loads, and otherwise 1.
int64_t shared_width(const cpu::Convolution& c) {
    const int64_t width = c.columns.kernel;
    const bool is_square = c.rows.kernel == 3 && c.rows.reach() == 3 && c.rows.stride == c.columns.stride;
    const bool has_routine = (width == 3 && is_square) || width == 5 || width == 7;
    return has_routine && c.columns.reach() == width && c.columns.stride <= 2 ? width : 1;
}

/// Works in f32, across channels. A pass makes one filter's outputs for a chunk of the channels. Tensors that are not
/// f32 with adjacent channels go through scratch, a band of rows at a time.
class Depthwise final : public Kernel {
public:
    explicit Depthwise(const Problem& problem)
        : c_(cpu_convolution(problem)),
          routines_(depthwise_routines()),
          quantized_(is_quantized(problem.dtype())),
          widening_(problem.dtype(), DType::f32, problem.tensors[0].quant.zero_point),
          weights_widening_(problem.tensors[1].dtype, DType::f32, problem.tensors[1].quant.zero_point),
          narrowing_(DType::f32, problem.output().dtype, problem.output().quant.zero_point),
          bounds_(cpu::bounds_of(c_, problem.output())),
          in_place_(problem.dtype() == DType::f32 && c_.src.group == float_bytes && c_.dst.group == float_bytes &&
                    c_.groups >= routines_.lanes),
          shared_width_(shared_width(c_)),
          tile_rows_(shared_width_ == 3 ? DepthwiseRoutines::max_rows : 1),
          tile_columns_(shared_width_ == 3 ? DepthwiseRoutines::max_columns
                                           : ceil_div(c_.out_w, ceil_div(c_.out_w, DepthwiseRoutines::longest_row))),
          chunk_channels_(in_place_ ? c_.groups : std::min<int64_t>(c_.groups, 64)),
          pixel_bytes_(round_up(chunk_channels_, routines_.lanes) * float_bytes),
          pass_bytes_(checked_mul(DepthwiseRoutines::header_vectors + c_.taps(), pixel_bytes_)),
          packed_bytes_(round_up(checked_mul(passes(), pass_bytes_), cpu::line_bytes)),
          band_rows_(c_.out_h),
          threads_(problem.threads) {
        constexpr int64_t most_shared_inputs = 45;
        at_.zeros = scratch_.add(pixel_bytes_);
        at_.inputs = scratch_.add(std::max(most_shared_inputs, c_.taps() * DepthwiseRoutines::longest_row) *
                                  int64_t{sizeof(void*)});
        if (!in_place_) {
            constexpr int64_t band_bytes = 192 << 10;
            const int64_t row_bytes = checked_mul(c_.columns.input, pixel_bytes_);
            band_rows_ = std::min(c_.out_h, 2 * std::max<int64_t>(2, band_bytes / row_bytes / c_.rows.stride / 2));
            at_.src = scratch_.add(checked_mul(band_input_rows(0, band_rows_), row_bytes));
            at_.dst = scratch_.add(checked_mul(band_rows_ * c_.out_w, pixel_bytes_));
        }
    }

    Requirements requirements() const override {
        Requirements needs;
        needs.workspace_bytes = checked_add(packed_bytes_, checked_mul(threads_, scratch_.bytes()));
        needs.alignment = cpu::line_bytes;
        needs.packed_inputs = {1};
        needs.grid.extents = {c_.images, passes(), ceil_div(c_.out_h, tile_rows_)};
        constexpr int64_t worthwhile_bytes = 1 << 20;
        needs.grid.min_cells_per_window = ceil_div(worthwhile_bytes / pass_bytes_ + 1, tile_rows_ * c_.out_w);
        return needs;
    }

    void prepare(const TensorPack& pack) override {
        std::memset(pack.workspace, 0, packed_bytes_);
        const int64_t lanes = routines_.lanes;
        for (int64_t index = 0; index < passes(); ++index) {
            const Pass pass = pass_at(pack, index);
            std::byte* to = pass.weights;
            for (int64_t next = 0; next < pass.channels; next += lanes) {
                const int64_t first = in_place_ ? std::min(next, pass.channels - lanes) : next;
                pack_vector(pack, pass.first_channel + first, std::min(lanes, pass.channels - first), pass.filter, to);
                to += (DepthwiseRoutines::header_vectors + c_.taps()) * lanes * float_bytes;
            }
        }
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        std::byte* scratch = static_cast<std::byte*>(pack.workspace) + packed_bytes_ + thread * scratch_.bytes();
        std::memset(scratch + at_.zeros, 0, pixel_bytes_);
        const int64_t end = std::min(window.end[2] * tile_rows_, c_.out_h);
        for (int64_t image = window.begin[0]; image < window.end[0]; ++image) {
            for (int64_t index = window.begin[1]; index < window.end[1]; ++index) {
                const Pass pass = pass_at(pack, index);
                const std::byte* src =
                    pack[0].first<const std::byte>() + image * c_.src.image + pass.first_channel * c_.src.group;
                std::byte* dst = pack.output().first<std::byte>() + image * c_.dst.image +
                                 pass.first_channel * c_.dst.group + pass.filter * c_.dst.channel;
                for (int64_t y = window.begin[2] * tile_rows_; y < end; y += band_rows_) {
                    const Band band{.src = {src, c_.src.row, c_.src.column},
                                    .dst = {dst + y * c_.dst.row, c_.dst.row, c_.dst.column},
                                    .first_input_row = 0,
                                    .first_row = y,
                                    .rows = std::min(band_rows_, end - y)};
                    in_place_ ? convolve(pass, band, scratch) : convolve_in_scratch(pass, band, scratch);
                }
            }
        }
    }

private:
    struct Pass {
        int64_t first_channel, channels, filter;
        std::byte* weights;
    };

    /// Rows of outputs. The matrices' elements are pixels, from `first_input_row` and `first_row` on.
    struct Band {
        cpu::SourceMatrix src;
        cpu::TargetMatrix dst;
        int64_t first_input_row, first_row, rows;
    };

    int64_t passes() const { return ceil_div(c_.groups, chunk_channels_) * c_.filters; }

    Pass pass_at(const TensorPack& pack, int64_t index) const {
        const int64_t first = index / c_.filters * chunk_channels_;
        return {first, std::min(chunk_channels_, c_.groups - first), index % c_.filters,
                static_cast<std::byte*>(pack.workspace) + index * pass_bytes_};
    }

    /// How many real rows, from `top` on, this many rows of outputs can reach.
    int64_t band_input_rows(int64_t top, int64_t rows) const {
        return std::min(c_.rows.input - top, (rows - 1) * c_.rows.stride + c_.rows.reach());
    }

    void pack_vector(const TensorPack& pack, int64_t channel, int64_t count, int64_t filter, std::byte* to) const {
        auto* header = reinterpret_cast<float*>(to);
        for (int64_t lane = 0; lane < count; ++lane) {
            const int64_t index = (channel + lane) * c_.filters + filter;
            if (pack.tensors.size() == 4) {
                const TensorDesc& bias = *pack[2].desc;
                double value = 0;
                decode(bias.dtype, pack[2].first<const std::byte>() + index * bias.strides[0] * bias.item_bytes(), 1,
                       &value);
                header[lane] = static_cast<float>(value);
            }
            header[routines_.lanes + lane] = quantized_ ? cpu::requantization_scale(pack, index) : 1;
        }
        const int64_t vector_bytes = routines_.lanes * float_bytes;
        to += DepthwiseRoutines::header_vectors * vector_bytes;
        for (int64_t ky = 0; ky < c_.rows.kernel; ++ky, to += c_.columns.kernel * vector_bytes) {
            weights_widening_(
                {pack[1].first<const std::byte>() + channel * c_.weights.group + c_.weights.at(filter, ky, 0),
                 c_.weights.column, c_.weights.group},
                {to, vector_bytes, float_bytes}, c_.columns.kernel, count);
        }
    }

    void convolve_in_scratch(const Pass& pass, const Band& band, std::byte* scratch) const {
        const int64_t width = c_.columns.input;
        const int64_t top = std::clamp<int64_t>(c_.rows.start(band.first_row), 0, c_.rows.input);
        const int64_t rows = band_input_rows(top, band.rows);
        const cpu::TargetMatrix src{scratch + at_.src, width * pixel_bytes_, pixel_bytes_};
        const cpu::TargetMatrix dst{scratch + at_.dst, c_.out_w * pixel_bytes_, pixel_bytes_};
        if (pass.channels % routines_.lanes != 0) {
            std::memset(src.first, 0, rows * src.row_step);  // Garbage in idle lanes could be slow subnormals.
        }
        for (int64_t y = 0, joined = c_.src.row == width * c_.src.column ? rows : 1; y < rows; y += joined) {
            widening_({band.src.from(top + y, 0).first, c_.src.column, c_.src.group},
                      {src.from(y, 0).first, pixel_bytes_, float_bytes}, joined * width, pass.channels);
        }
        convolve(pass, {{src.first, src.row_step, src.column_step}, dst, top, band.first_row, band.rows}, scratch);
        for (int64_t y = 0, joined = c_.dst.row == c_.out_w * c_.dst.column ? band.rows : 1; y < band.rows;
             y += joined) {
            narrowing_({dst.from(y, 0).first, pixel_bytes_, float_bytes},
                       {band.dst.from(y, 0).first, c_.dst.column, c_.dst.group}, joined * c_.out_w, pass.channels);
        }
    }

    /// Lists a tile's input pixels in the order of its routine. False if any lies on the border.
    bool list_inputs(const Band& band, int64_t y, int64_t x, int64_t rows, int64_t columns, const std::byte* zeros,
                     const std::byte** inputs) const {
        bool all_real = true;
        const auto list_row = [&](int64_t row, int64_t first, int64_t step, int64_t count) {
            const auto width = static_cast<uint64_t>(row >= 0 && row < c_.rows.input ? c_.columns.input : 0);
            const cpu::SourceMatrix src = width > 0 ? band.src.from(row - band.first_input_row, 0) : band.src;
            for (int64_t i = 0, column = first; i < count; ++i, column += step) {
                const bool is_real = static_cast<uint64_t>(column) < width;
                *inputs++ = is_real ? src.from(0, column).first : zeros;
                all_real &= is_real;
            }
        };
        const int64_t top = c_.rows.start(y);
        const int64_t left = c_.columns.start(x);
        if (shared_width_ > 1) {
            for (int64_t row = 0; row < (rows - 1) * c_.rows.stride + c_.rows.kernel; ++row) {
                list_row(top + row * c_.rows.dilation, left, 1, (columns - 1) * c_.columns.stride + shared_width_);
            }
            return all_real;
        }
        for (int64_t ky = 0; ky < c_.rows.kernel; ++ky) {
            for (int64_t kx = 0; kx < c_.columns.kernel; ++kx) {
                list_row(top + ky * c_.rows.dilation, left + kx * c_.columns.dilation, c_.columns.stride, columns);
            }
        }
        return all_real;
    }

    void convolve(const Pass& pass, const Band& band, std::byte* scratch) const {
        auto* inputs = reinterpret_cast<const std::byte**>(scratch + at_.inputs);
        std::byte* outputs[std::max(DepthwiseRoutines::max_rows * DepthwiseRoutines::max_columns,
                                    DepthwiseRoutines::longest_row)];
        DepthwiseTile tile{
            .inputs = inputs,
            .outputs = outputs,
            .weights = pass.weights,
            .taps = c_.taps(),
            .channel_bytes = (in_place_ ? pass.channels : round_up(pass.channels, routines_.lanes)) * float_bytes,
            .scales = quantized_,
            .bounds = bounds_,
            .repeats = 1,
            .src_advance = 0,
            .dst_advance = 0};
        // The outputs before this one do not reach the right border.
        const int64_t inner_end =
            std::min(c_.out_w, (c_.columns.input + c_.columns.before - c_.columns.reach()) / c_.columns.stride + 1);
        for (int64_t y = 0; y < band.rows; y += tile_rows_) {
            const int64_t rows = std::min(tile_rows_, band.rows - y);
            for (int64_t x = 0, columns = 0; x < c_.out_w; x += tile.repeats * columns) {
                columns = std::min(tile_columns_, c_.out_w - x);
                tile.repeats = 1;
                if (list_inputs(band, band.first_row + y, x, rows, columns, scratch + at_.zeros, inputs)) {
                    tile.repeats = (inner_end - x) / columns;
                    tile.src_advance = columns * c_.columns.stride * band.src.column_step;
                    tile.dst_advance = columns * band.dst.column_step;
                }
                for (int64_t row = 0; row < rows; ++row) {
                    for (int64_t column = 0; column < columns; ++column) {
                        outputs[row * columns + column] = band.dst.from(y + row, x + column).first;
                    }
                }
                const int64_t stride = shared_width_ > 1 ? c_.columns.stride : 1;
                (shared_width_ == 3 ? routines_.three_by_three(stride, rows, columns)
                                    : routines_.one_row(shared_width_, stride, columns))(tile);
            }
        }
    }

    cpu::Convolution c_;
    const DepthwiseRoutines& routines_;
    bool quantized_;
    cpu::Conversion widening_;
    cpu::Conversion weights_widening_;
    cpu::Conversion narrowing_;
    cpu::Bounds bounds_;
    bool in_place_;
    int64_t shared_width_;
    int64_t tile_rows_;
    int64_t tile_columns_;
    int64_t chunk_channels_;
    /// Of a chunk's channels, as whole vectors.
    int64_t pixel_bytes_;
    int64_t pass_bytes_;
    int64_t packed_bytes_;
    int64_t band_rows_;
    int threads_;
    cpu::Layout scratch_;
    struct {
        int64_t zeros, inputs, src, dst;
    } at_{};
};

void require_depthwise(const Problem& problem) {
    const Dims& filter = problem.tensors[1].shape;
    require(filter[1] == 1, "depthwise takes one input channel in each group, not {}", filter[1]);
    constexpr int64_t most_exact_taps = 256;
    require(problem.output().dtype != DType::s32, "it gives no s32 sums");
    require(!is_quantized(problem.dtype()) || filter[2] * filter[3] <= most_exact_taps,
            "depthwise adds 8-bit products in f32, which is exact for {} taps, not {}", most_exact_taps,
            filter[2] * filter[3]);
}

/// Its vectors run across groups, and those of `direct` across a group's filters.
bool has_more_groups_than_filters(const Problem& problem) {
    const cpu::Convolution c = cpu_convolution(problem);
    return c.groups > 1 && c.groups >= c.filters && c.filters < 8;
}

}  // namespace

CpuImplementation cpu_depthwise() {
    return {.name = "depthwise",
            .configure = [](const Problem& problem) -> std::unique_ptr<Kernel> {
                return std::make_unique<Depthwise>(problem);
            },
            .rules = require_depthwise,
            .suits = has_more_groups_than_filters};
}

}  // namespace aclbench::conv2d
