#pragma once

namespace aclbench {

/// Where a device says that its arithmetic falls short of IEEE 754. Kernels on it are judged accordingly.
struct DeviceArithmetic {
    struct Floats {
        /// Subnormal operands may count as zeros, and subnormal results may become zeros.
        bool flushes_subnormals = false;
        bool rounds_to_zero = false;
        /// It need not have NaNs either.
        bool lacks_infinities = false;

        bool operator==(const Floats&) const = default;
    };

    Floats f16;
    Floats f32;
    /// OpenCL's embedded profile allows division and some functions a larger error.
    bool is_embedded = false;

    bool operator==(const DeviceArithmetic&) const = default;
};

}  // namespace aclbench
