#include "onednn/library.h"
#include "onednn/operators.h"

namespace adapter {
namespace {

/// oneDNN has quick kernels for nhwc and for its own blocked layouts, but only im2col for nchw.
bool is_channels_last(const Problem& problem) {
    return problem.word("layout") == "nhwc";
}

/// Only an implementation that is asked for by name may take the larger error.
bool never(const Problem& /*problem*/) {
    return false;
}

/// On x86 without it, oneDNN sums pairs of 8-bit products in 16 bits, which saturate.
bool lacks_vnni() {
    const auto isa = static_cast<unsigned>(dnnl::get_effective_cpu_isa());
    const auto includes = [isa](unsigned part) { return (isa & part) == part; };
    return includes(dnnl_cpu_isa_sse41) && !includes(dnnl_cpu_isa_avx2_vnni) &&
           !includes(dnnl_cpu_isa_avx512_core_vnni);
}

void initialize() {
    const unsigned runtime = dnnl::version()->cpu_runtime;
    require(runtime == DNNL_RUNTIME_OMP || runtime == DNNL_RUNTIME_SEQ || runtime == DNNL_RUNTIME_TBB,
            "this oneDNN takes its threads from a runtime that --threads cannot control; use a build on OpenMP");
    // The cache ignores the strides of unit axes, which the choice of a kernel does not. With it, a case would get the
    // kernel of an earlier one, and a fault could depend on the order of the cases.
    dnnl::set_primitive_cache_capacity(0);
}

std::string loaded_version() {
    const dnnl::version_t& version = *dnnl::version();
    return std::to_string(version.major) + "." + std::to_string(version.minor) + "." + std::to_string(version.patch) +
           (lacks_vnni() ? " without VNNI" : "");
}

}  // namespace

const Library& library() {
    static const Library library{
        .name = ACLBENCH_ONEDNN_NAME,
        .version = loaded_version(),
        .capabilities = ACLBENCH_TAKES_MIXED_TYPES | ACLBENCH_TAKES_FORMATS | ACLBENCH_TAKES_EMPTY_TENSORS,
        .initialize = initialize,
        .implementations = {
            {"permute", "reorder", onednn::reorder},
            {"conv2d", "direct", onednn::direct_convolution, is_channels_last},
            {"conv2d", "reordered", onednn::reordered_convolution},
            {"conv2d", "winograd", onednn::winograd_convolution, never},
            {"matmul", "matmul", onednn::matmul},
            {"matmul", "inner_product", onednn::inner_product},
            {"pool2d", "pooling", onednn::pooling},
            {"binary", "binary", onednn::binary},
            {"activation", "eltwise", onednn::eltwise},
            {"softmax", "softmax", onednn::softmax},
            {"reduce", "reduction", onednn::reduction},
            {"concat", "concat", onednn::concat},
        }};
    return library;
}

}  // namespace adapter
