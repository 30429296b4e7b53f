#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "op/device_arithmetic.h"
#include "op/problem.h"
#include "tensor/pack.h"
#include "tensor/window.h"

namespace aclbench {

/// What an implementation declares that it does beyond the contract. The results show it.
struct Liberties {
    /// It may read, and ignore, this many bytes past the end of each buffer.
    int64_t overread_bytes = 0;
    /// It may overwrite the output's padding.
    bool padding_write = false;
    DType accumulator = DType::f32;
    /// Its error may be this many times the derived bound, as Winograd's is.
    double error_factor = 1;
    /// It may overwrite its inputs' padding, as libraries do that store a window's border there.
    bool input_padding_write = false;
    /// Two windows may store the same value to one element, as they do where a last vector overlaps the one before.
    bool overlapping_writes = false;
    /// The tail lanes of a format hold zeros in the inputs, and it puts zeros in those of the outputs.
    bool zero_tail_lanes = false;
    /// A product may round its float operands to this type before it multiplies them: tf32, f16, bf16 or q8_0.
    DType input_rounding = DType::f32;
    /// No kernel declares this: the harness takes it from the device.
    DeviceArithmetic device = {};

    bool operator==(const Liberties&) const = default;
};

/// What a configured kernel needs from the harness.
struct Requirements {
    /// Wanted padding, in the order of Problem::tensors; may be shorter.
    std::vector<Padding> padding;
    int64_t workspace_bytes = 0;
    /// Host buffers are aligned to their element's size only, unless this asks for more bytes.
    int64_t alignment = 1;
    Liberties liberties;
    /// One cell, unless the harness is to split the work between threads.
    WorkGrid grid;
    /// Indices of the constant inputs that only `prepare` reads. A model frees their memory afterwards.
    std::vector<size_t> packed_inputs = {};
};

/// Thrown by a kernel that can tell only while it runs that it does not take the case, which is then unsupported.
struct LateRefusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// One implementation configured for one problem. Any function reports a failure by throwing.
class Kernel {
public:
    virtual ~Kernel() = default;

    virtual Requirements requirements() const = 0;
    /// Called once before `prepare`, and only if the final descriptors differ from those that `configure` saw.
    /// `requirements` is then read again, except for its padding.
    virtual void adopt_final(const Problem& /*problem*/) {}
    /// Packs constant inputs. Called before the first run, and again whenever they or the workspace change.
    virtual void prepare(const TensorPack& /*pack*/) {}
    /// Does one window's work; on a device with a queue, enqueues it. Windows run concurrently and in any order, so
    /// they must write disjoint outputs. `thread` is below Problem::threads and differs between concurrent calls.
    virtual void run(const TensorPack& pack, const Window& window, int thread) const = 0;
    /// Checks that could not see into its runs so far, each with its reason.
    virtual std::vector<std::string> omitted_checks() const { return {}; }
};

}  // namespace aclbench
