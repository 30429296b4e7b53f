#include "ops/kernels/cpu/patches.h"

#include <cstring>

namespace aclbench::cpu {
namespace {

int64_t covered_extent(const WindowAxis& axis, int64_t outputs) {
    return (outputs - 1) * axis.stride + axis.reach();
}

bool meets_border(const WindowAxis& axis, int64_t outputs) {
    return axis.touches_border(0) || axis.touches_border(outputs - 1);
}

/// Makes one long row of a pointwise convolution's rows and images, as far as they are evenly spaced.
void join_rows(Convolution& c) {
    if (c.taps() > 1 || c.rows.stride > 1 || c.columns.stride > 1 || c.src.row != c.out_w * c.src.column ||
        c.out_h != c.rows.input || c.out_w != c.columns.input) {
        return;
    }
    c.out_w *= std::exchange(c.out_h, 1);
    if (c.src.image == c.out_w * c.src.column) {
        c.out_w *= std::exchange(c.images, 1);
    }
    c.rows.input = 1;
    c.columns.input = c.out_w;
}

}  // namespace

PatchReader::PatchReader(const Convolution& convolution, const PixelFormat& format, int64_t block, bool may_list_taps)
    : c_(convolution),
      format_(format),
      block_(block),
      has_border_(meets_border(c_.rows, c_.out_h) || meets_border(c_.columns, c_.out_w)) {
    if (!has_border_) {
        join_rows(c_);
    }
    band_height_ = covered_extent(c_.rows, c_.out_h);
    band_width_ = covered_extent(c_.columns, c_.out_w);
    const bool has_usable_pixels = format.conversion.only_copies() &&
                                   c_.src.channel == format.conversion.target_bytes() &&
                                   format.channels == c_.channels && !format.overreads;
    // For short pixels, looking up each tap's offset costs more than copying them. The limit is lower with groups,
    // because a group's pixels are not adjacent and so take longer to copy.
    const int64_t long_pixel_bytes = c_.groups > 1 ? 16 : 128;
    if (has_usable_pixels && has_border_ && may_list_taps && format.bytes() >= long_pixel_bytes &&
        (c_.groups == 1 || c_.src.group == format.bytes())) {
        method_ = Method::list;
        scratch_bytes_ = c_.groups * format.bytes();
        return;
    }
    if (has_usable_pixels && !has_border_) {
        down_ = c_.rows.dilation * c_.src.row;
        across_ = c_.columns.dilation * c_.src.column;
        return;
    }

    const int64_t out_rows = std::min(c_.images * c_.out_h, ceil_div(block - 1, c_.out_w) + 1);
    const int64_t image_changes = std::min(c_.images - 1, ceil_div(out_rows - 1, c_.out_h));
    // A double, since a huge stride or dilation makes a band of more than 2^63 pixels.
    const auto reach = static_cast<double>(c_.rows.reach());
    const auto stride = static_cast<double>(c_.rows.stride);
    const double band_rows = (out_rows - 1) * stride + image_changes * std::max(0.0, reach - stride) + reach;
    int64_t pixels = checked_mul(block, c_.taps());
    // Gathering moves each pixel by itself, which takes about as long as copying a line.
    const double gathering_cost = 1 + static_cast<double>(line_bytes) / static_cast<double>(format.bytes());
    if (band_rows * band_width_ < static_cast<double>(pixels) * gathering_cost) {
        method_ = Method::band;
        pixels = static_cast<int64_t>(band_rows) * band_width_;
        down_ = c_.rows.dilation * band_width_ * format.bytes();
        across_ = c_.columns.dilation * format.bytes();
    } else {
        method_ = Method::gather;
        down_ = c_.columns.kernel * format.bytes();
        across_ = format.bytes();
    }
    scratch_bytes_ = checked_mul(pixels, format.bytes()) + (format.overreads ? line_bytes : 0);
}

const std::byte* PatchReader::read(const std::byte* src, int64_t first, int64_t count, std::byte* scratch,
                                   int64_t* offsets) const {
    if (method_ == Method::list) {
        list_taps(src, first, count, scratch, offsets);
        return src;
    }
    if (method_ != Method::in_place) {
        (this->*(method_ == Method::band ? &PatchReader::copy_band : &PatchReader::gather))(src, first, count, scratch,
                                                                                            offsets);
        return scratch;
    }
    const int64_t step = c_.columns.stride * c_.src.column;
    for_each_run(first, count, c_.out_h, c_.out_w, [&](const PixelRun run) {
        list_offsets(run, c_.src.at(run.image, c_.rows.start(run.y), c_.columns.start(run.x)), step, offsets);
    });
    return src;
}

void PatchReader::list_taps(const std::byte* src, int64_t first, int64_t count, std::byte* border,
                            int64_t* offsets) const {
    std::memset(border, format_.border, scratch_bytes_);
    const auto to_border = static_cast<int64_t>(reinterpret_cast<uintptr_t>(border) - reinterpret_cast<uintptr_t>(src));
    offsets[c_.taps() * block_] = to_border;
    for_each_run(first, count, c_.out_h, c_.out_w, [&](const PixelRun run) {
        int64_t* listed = offsets + run.done;
        for (int64_t ky = 0; ky < c_.rows.kernel; ++ky) {
            const int64_t y = c_.rows.start(run.y) + ky * c_.rows.dilation;
            const bool is_real_row = y >= 0 && y < c_.rows.input;
            const auto width = static_cast<uint64_t>(is_real_row ? c_.columns.input : 0);
            const int64_t row = is_real_row ? c_.src.at(run.image, y, 0) : 0;
            for (int64_t kx = 0; kx < c_.columns.kernel; ++kx, listed += block_) {
                int64_t x = c_.columns.start(run.x) + kx * c_.columns.dilation;
                for (int64_t i = 0; i < run.count; ++i, x += c_.columns.stride) {
                    listed[i] = static_cast<uint64_t>(x) < width ? row + x * c_.src.column : to_border;
                }
            }
        }
    });
}

void PatchReader::copy_band(const std::byte* src, int64_t first, int64_t count, std::byte* band,
                            int64_t* offsets) const {
    const int64_t pixel = format_.bytes();
    const int64_t row_bytes = band_width_ * pixel;
    const int64_t step = c_.columns.stride * pixel;
    int64_t top = 0;
    int64_t bottom = 0;
    for_each_run(first, count, c_.out_h, c_.out_w, [&](const PixelRun run) {
        const int64_t row = run.image * band_height_ + run.y * c_.rows.stride;
        top = run.done == 0 ? row : top;
        bottom = row + c_.rows.reach();
        list_offsets(run, (row - top) * row_bytes + run.x * step, step, offsets);
    });

    const int64_t left = std::min(c_.columns.before, band_width_);
    const int64_t width = std::min(c_.columns.input, band_width_ - left);
    for (int64_t row = top; row < bottom; ++row, band += row_bytes) {
        const int64_t y = row % band_height_ - c_.rows.before;
        const bool is_real = y >= 0 && y < c_.rows.input && width > 0;
        if (!is_real || format_.channels != c_.channels) {
            std::memset(band, format_.border, row_bytes);
        } else if (has_border_) {
            std::memset(band, format_.border, left * pixel);
            std::memset(band + (left + width) * pixel, format_.border, (band_width_ - left - width) * pixel);
        }
        if (is_real) {
            format_.conversion({src + c_.src.at(row / band_height_, y, 0), c_.src.column, c_.src.channel},
                               {band + left * pixel, pixel, format_.conversion.target_bytes()}, width, c_.channels);
        }
    }
}

void PatchReader::gather(const std::byte* src, int64_t first, int64_t count, std::byte* windows,
                         int64_t* offsets) const {
    const int64_t window_bytes = c_.taps() * across_;
    for (int64_t i = 0; i < count; ++i) {
        offsets[i] = i * window_bytes;
    }
    if (has_border_ || format_.channels != c_.channels) {
        std::memset(windows, format_.border, count * window_bytes);
    }
    const int64_t stride = c_.columns.stride;
    for_each_run(first, count, c_.out_h, c_.out_w, [&](const PixelRun run) {
        for (int64_t kx = 0; kx < c_.columns.kernel; ++kx) {
            const int64_t x = c_.columns.start(run.x) + kx * c_.columns.dilation;
            const int64_t begin = x < 0 ? ceil_div(-x, stride) : 0;
            const int64_t end = std::min(run.count, ceil_div(std::max<int64_t>(c_.columns.input - x, 0), stride));
            for (int64_t ky = 0; ky < c_.rows.kernel && begin < end; ++ky) {
                const int64_t y = c_.rows.start(run.y) + ky * c_.rows.dilation;
                if (y >= 0 && y < c_.rows.input) {
                    format_.conversion({src + c_.src.at(run.image, y, x + begin * stride),
                                        end - begin > 1 ? stride * c_.src.column : c_.src.column, c_.src.channel},
                                       {windows + (run.done + begin) * window_bytes + ky * down_ + kx * across_,
                                        window_bytes, format_.conversion.target_bytes()},
                                       end - begin, c_.channels);
                }
            }
        }
    });
}

}  // namespace aclbench::cpu
