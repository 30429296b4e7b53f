#pragma once

#include "ops/kernels/cpu/convert.h"
#include "ops/kernels/cpu/convolution.h"

namespace aclbench::cpu {

/// How a routine wants its input pixels: channel after channel, in its own type.
struct PixelFormat {
    Conversion conversion;
    /// The real channels, then some that hold the border's value.
    int64_t channels;
    /// Every byte of a pixel on the border.
    uint8_t border = 0;
    /// The routine reads a little past a pixel's last channel, so it cannot read the tensor itself.
    bool overreads = false;

    int64_t bytes() const { return channels * conversion.target_bytes(); }
};

/// Offers the windows of a block of output pixels so that each tap lies at the same distance from every window's
/// first, with no border to test for. It copies only if src is not like that already.
class PatchReader {
public:
    /// Blocks have up to `block` pixels. With `may_list_taps`, the reader may handle a border without copying src.
    PatchReader(const Convolution& convolution, const PixelFormat& format, int64_t block, bool may_list_taps = false);

    /// Whether `read` gives a table of `block` offsets for each tap, in place of one table for all taps. One more entry
    /// follows the last table. It is the offset that the tables give for a tap on the border.
    bool lists_taps() const { return method_ == Method::list; }

    /// Whether `read` copies the pixels. If it does not, one group's offsets are also valid for the later groups.
    bool copies() const { return method_ == Method::band || method_ == Method::gather; }

    int64_t scratch_bytes() const { return scratch_bytes_; }
    /// From one tap to the one below it, and to the one beside it.
    int64_t down() const { return down_; }
    int64_t across() const { return across_; }

    /// `src` is a group's first element. Window i starts `offsets[i]` bytes after the result.
    const std::byte* read(const std::byte* src, int64_t first, int64_t count, std::byte* scratch,
                          int64_t* offsets) const;

private:
    enum class Method {
        in_place,
        /// Reads in place too, with an offset for each tap. Taps on the border point to a pixel in the scratch memory.
        list,
        /// Copies whole rows with their border. The images' rows follow each other.
        band,
        /// Copies each window, for when a band would be mostly unused.
        gather
    };

    void list_taps(const std::byte* src, int64_t first, int64_t count, std::byte* border, int64_t* offsets) const;
    void copy_band(const std::byte* src, int64_t first, int64_t count, std::byte* band, int64_t* offsets) const;
    void gather(const std::byte* src, int64_t first, int64_t count, std::byte* windows, int64_t* offsets) const;

    Convolution c_;
    PixelFormat format_;
    int64_t block_;
    Method method_ = Method::in_place;
    bool has_border_;
    /// An image's part of a band, in pixels.
    int64_t band_height_;
    int64_t band_width_;
    int64_t down_ = 0;
    int64_t across_ = 0;
    int64_t scratch_bytes_ = 0;
};

}  // namespace aclbench::cpu
