#pragma once

#include "backend/registry.h"
#include "check/checker.h"
#include "worker/wire.h"

namespace aclbench {

/// The descriptors that a worker inherits: far from those that a library might assume to be free.
constexpr int worker_socket_fd = 200;
constexpr int worker_activity_fd = 201;
constexpr int worker_data_fd = 202;

/// A request starts with one of these. What follows it, and the reply:
enum class Request : uint8_t {
    define,    ///< The users' operators that it does not know yet -> nothing
    describe,  ///< BackendSpec -> BackendDescription
    open,      ///< BackendSpec, device index -> Implementations for each operator, the library's version, has `release`
    validate,  ///< Job without data, whose variant names the `--impl` -> Offer
    tunables,  ///< Job without data -> its implementation's Tunables
    needs,  ///< Job without data -> the Problem with the padding and formats that its kernel asks for, and Requirements
    check,  ///< Job -> CheckResult
    timing,  ///< See worker/timing_protocol.h.
    model,   ///< See worker/model_protocol.h.
    quit,    ///< Releases the backend. The worker ends after its empty reply.
};

/// A reply starts with one of these. All but `done` are followed by a message, which the supervisor throws. That of
/// `needs_operator` names a user's operator, which the supervisor defines before it asks again. After
/// `device_lost` the worker is of no more use. A `question` is no reply yet: see worker/remote_answers.h.
enum class Reply : uint8_t { done, refusal, input_error, out_of_memory, error, needs_operator, device_lost, question };

struct BackendDescription {
    std::string name;
    /// All of the machine's, or only the host.
    std::vector<DeviceInfo> devices;
};

struct Implementations {
    std::string op;
    std::vector<std::string> names;
    OptIns opt_ins;
};

/// The implementations that will run a case, or why none does.
struct Offer {
    std::vector<std::string> impls;
    std::string refusal;
};

/// Whether `--impl wanted` means this listed implementation. The best instruction set is listed without its `@` suffix,
/// so that what follows one is left for the backend to judge.
inline bool names_impl(const std::string& wanted, const std::string& listed) {
    return wanted == listed || wanted.starts_with(listed + "@");
}

// clang-format off
inline auto fields(BackendSpec& x) { return std::tie(x.kind, x.source, x.device); }
inline auto fields(BackendDescription& x) { return std::tie(x.name, x.devices); }
inline auto fields(OptIns& x) {
    return std::tie(x.mixed_types, x.types, x.formats, x.empty_tensors, x.listed_dtypes, x.listed_formats, x.all_additions, x.additions, x.late_padding);
}
inline auto fields(Implementations& x) { return std::tie(x.op, x.names, x.opt_ins); }
inline auto fields(Offer& x) { return std::tie(x.impls, x.refusal); }
/// The supervisor has no use for the limits of a launch.
inline auto fields(DeviceInfo& x) {
    return std::tie(x.name, x.vendor, x.driver, x.kind, x.api, x.capabilities, x.simulated, x.has_guard_pages,
                    x.compute_units, x.memory_bytes, x.max_buffer_bytes, x.cache_bytes, x.base_alignment_bytes,
                    x.has_image_from_buffer);
}
inline auto fields(Quantization& x) { return std::tie(x.scales, x.zero_point); }
inline auto fields(TensorDesc& x) {
    return std::tie(x.name, x.role, x.dtype, x.shape, x.memory_order, x.strides, x.offset, x.span, x.padding,
                    x.is_view, x.quant, x.has_format, x.inner_blocks, x.is_scalar);
}
inline auto fields(Problem& x) { return std::tie(x.op, x.keys, x.params, x.tensors, x.aliases, x.threads, x.typed_input); }
inline auto fields(Variant& x) { return std::tie(x.impl, x.tuning); }
inline auto fields(Requirements& x) { return std::tie(x.padding, x.workspace_bytes, x.alignment, x.liberties); }
inline auto fields(Tunable& x) { return std::tie(x.name, x.values); }
inline auto fields(LineEdit& x) { return std::tie(x.kind, x.values, x.axis, x.share); }
inline auto fields(Distribution& x) {
    return std::tie(x.kind, x.a, x.b, x.density, x.lines, x.base, x.positive, x.extents);
}
inline auto fields(DataSet::Input& x) {
    return std::tie(x.distribution, x.file, x.gets_zeros_and_ties, x.seed, x.offset);
}
inline auto fields(DataSet& x) { return std::tie(x.name, x.traits, x.values, x.one_signed, x.inputs, x.outputs); }
inline auto fields(DataLayout& x) { return std::tie(x.sets, x.bytes, x.is_streamed, x.precision, x.omitted, x.key); }
inline auto fields(Job& x) {
    return std::tie(x.problem, x.variant, x.padded_after_configure, x.schedule, x.tolerance, x.layout, x.dump_folder);
}
inline auto fields(TensorPlacement& x) { return std::tie(x.name, x.strides, x.offset, x.format); }
inline auto fields(FaultMap& x) { return std::tie(x.tensor, x.rows, x.elements_per_column, x.rows_per_line); }
inline auto fields(Verdict& x) {
    return std::tie(x.status, x.reason, x.detail, x.tensor, x.tensors, x.liberties, x.accuracy, x.maps,
                    x.omitted_checks, x.has_wrong_values, x.simulator_failure);
}
inline auto fields(CheckResult& x) { return std::tie(x.verdict, x.times, x.build_log); }
// clang-format on

}  // namespace aclbench
