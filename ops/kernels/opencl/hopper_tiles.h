#pragma once

#include "ops/kernels/opencl/product.h"

/// The tiles of product_hopper.cl: what each needs, and how long it takes.
namespace aclbench::product {

constexpr int64_t hopper_slice_terms = 64;

/// How an operand reaches local memory: in boxes that the copy engine brings, by the work-items' asynchronous copies,
/// or through their registers.
struct Fetching {
    enum class Way { boxes, copies, registers };

    Way way = Way::copies;
    bool along_terms = true;
    /// An earlier launch copies it into the workspace, as aligned chunks of terms.
    bool is_staged = false;
};

struct HopperTile {
    int64_t m, n;
    /// The warp groups that multiply. A work-group has one more, which fetches.
    int64_t warp_groups;
    /// Work-groups on one compute unit.
    int64_t resident;

    bool operator==(const HopperTile&) const = default;
};

/// Each work-item starts with `all` registers. The work-items that fetch may hand some to those that multiply.
struct Registers {
    int64_t all, to_fetch, to_multiply;

    static Registers of(const HopperTile& tile);
};

struct HopperChoice {
    HopperTile tile;
    Fetching a, b;
    int64_t splits = 1;
};

/// How many columns of results pass through local memory at a time.
int64_t stored_columns(const Product& product, const HopperTile& tile);
/// How many slices fit the work-group's share of local memory, up to 16.
int64_t room_for_stages(const Product& product, const HopperChoice& choice);

const std::vector<HopperTile>& usual_hopper_tiles();
/// Throws Refusal unless the kernel can be built for the tile.
void require_possible(const HopperTile& tile);
/// The combination of tile, ways of fetching and splits that should finish first.
HopperChoice choose_on_hopper(const Product& product, const DeviceInfo& device, const std::vector<HopperTile>& tiles,
                              const std::vector<Fetching>& ways_of_a, const std::vector<Fetching>& ways_of_b);

}  // namespace aclbench::product
