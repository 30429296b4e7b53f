#pragma once

// A C++ face for aclbench/plugin.h. An adapter defines `library()`, and adapter.cpp makes a plugin of that.

#include <memory>
#include <string>
#include <vector>

#include "common/problem.h"

namespace adapter {

/// What a library's Winograd or FFT convolution may lose against the direct sum's bound.
constexpr double transform_error_factor = 32;

struct Pack {
    /// Host addresses or cl_mems, in the order of the problem's tensors.
    std::vector<void*> buffers;
    void* workspace = nullptr;

    void* first_element(const Tensor& tensor) const {
        return static_cast<std::byte*>(buffers[tensor.index]) + tensor.offset * tensor.item_bytes;
    }
};

/// As in aclbench_config.
struct Needs {
    std::vector<Padding> padding;
    int64_t workspace_bytes = 0;
    int64_t overread_bytes = 0;
    double error_factor = 1;
    bool padding_write = false;
    bool input_padding_write = false;
    bool zero_tail_lanes = false;
    DType accumulator = ACLBENCH_F32;
};

/// One problem in one library. Every function reports by throwing.
class Kernel {
public:
    virtual ~Kernel() = default;

    /// Asks the library for its verdict, where making the kernel has not. The kernel is then thrown away.
    virtual void validate() {}
    /// The costly part of making it, which `validate` can do without.
    virtual void configure() {}
    /// Takes over tensors whose padding has grown since `configure`. False if the library has bound their strides, so
    /// that a new kernel must be made.
    virtual bool adopt(const Problem& /*padded*/) { return false; }
    virtual void prepare(const Pack& /*pack*/) {}
    virtual void run(const Pack& pack) = 0;

    Needs needs;
};

using KernelPointer = std::unique_ptr<Kernel>;

struct Implementation {
    const char* op;
    const char* name;
    /// Whatever it throws makes the case unsupported.
    KernelPointer (*make)(const Problem&);
    /// Whether it is a good default. Null for always.
    bool (*suits)(const Problem&) = nullptr;
};

struct Library {
    std::string name;
    std::string version;
    bool uses_opencl = false;
    /// ACLBENCH_TAKES flags.
    uint64_t capabilities = 0;
    /// Throws if the library cannot run on this machine.
    void (*initialize)() = nullptr;
    /// Most preferred first.
    std::vector<Implementation> implementations;
};

const Library& library();

}  // namespace adapter
