#pragma once

#include "results/record.h"
#include "results/status_counts.h"

namespace aclbench {

/// Rises only for a change that older readers would misread. New fields and types of line do not raise it.
inline constexpr int64_t results_format = 1;

// The lines of a results file, as docs/reference/results.md describes them.
Value encode_run(const RunRecord& run);
Value encode_case(const CaseRecord& record);
Value encode_end(const StatusCounts& counts);

/// Each flag of a device's arithmetic, by its name among a record's liberties.
inline std::vector<std::pair<const char*, bool*>> named_flags(DeviceArithmetic& device) {
    return {{"device_flushes_f16", &device.f16.flushes_subnormals},
            {"device_rounds_f16_to_zero", &device.f16.rounds_to_zero},
            {"device_lacks_f16_infinities", &device.f16.lacks_infinities},
            {"device_flushes_f32", &device.f32.flushes_subnormals},
            {"device_rounds_f32_to_zero", &device.f32.rounds_to_zero},
            {"device_lacks_f32_infinities", &device.f32.lacks_infinities},
            {"device_is_embedded", &device.is_embedded}};
}

/// Leaves out the liberties that are not taken.
Value encode_liberties(const Liberties& liberties);

// These ignore unknown fields, and throw InputError for one that is missing or of the wrong kind.
RunRecord decode_run(Value line);
CaseRecord decode_case(Value line);

}  // namespace aclbench
