// CLBlast's convolution and matrix products, on the harness's OpenCL queue.

#include <functional>

#include <clblast.h>
#include <clblast_half.h>

#include "common/adapter.h"

namespace adapter {
namespace {

using clblast::StatusCode;
using clblast::Transpose;

constexpr auto row_major = clblast::Layout::kRowMajor;
constexpr auto cross_correlation = clblast::KernelMode::kCrossCorrelation;

void check(StatusCode status) {
    if (status != StatusCode::kSuccess) {
        throw std::runtime_error("CLBlast answered with status " + std::to_string(static_cast<int>(status)));
    }
}

cl_mem buffer(const Pack& pack, const Tensor& tensor) {
    return static_cast<cl_mem>(pack.buffers[tensor.index]);
}

bool has_half_arithmetic(cl_command_queue queue) {
    cl_device_id device = nullptr;
    size_t size = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, nullptr, &size);
    std::string extensions(size, '\0');
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, extensions.data(), nullptr);
    return extensions.find("cl_khr_fp16") != std::string::npos;
}

/// The factors of `alpha * product + beta * output`, in the element type that they also name.
template <typename T>
struct Factors {
    using Element = T;
    T alpha;
    T beta;
};

class Routine final : public Kernel {
public:
    /// `enqueue(factors, pack, queue)` is generic in the element type.
    template <typename Enqueue>
    Routine(const Problem& problem, const Enqueue& enqueue) : queue_(static_cast<cl_command_queue>(problem.queue)) {
        require(problem.find("bias") == nullptr, "CLBlast adds no bias");
        for (const Tensor& tensor : problem.tensors) {
            require(tensor.span <= INT32_MAX, "CLBlast's kernels index with 32 bits");
        }
        if (problem.dtype() == ACLBENCH_F32) {
            enqueue_ = std::bind_front(enqueue, Factors<float>{1, 0});
            return;
        }
        require(problem.dtype() == ACLBENCH_F16, "CLBlast has no such data type");
        require(has_half_arithmetic(queue_), "CLBlast's f16 needs a device with cl_khr_fp16");
        enqueue_ = std::bind_front(enqueue, Factors<half>{FloatToHalf(1), FloatToHalf(0)});
        needs.accumulator = ACLBENCH_F16;
    }

    void run(const Pack& pack) override { enqueue_(pack, &queue_); }

private:
    cl_command_queue queue_;
    std::function<void(const Pack&, cl_command_queue*)> enqueue_;
};

/// A batch of row-major matrices.
struct Matrices {
    Tensor tensor;
    Transpose transpose;
    int64_t leading;

    explicit Matrices(const Tensor& batch, bool transposed = false)
        : tensor(batch), transpose(transposed ? Transpose::kYes : Transpose::kNo) {
        Tensor first = batch;
        first.shape[0] = 1;
        const std::optional<Rows> rows = first.as_rows(2);
        require(rows.has_value(), "CLBlast takes matrices whose rows are dense and apart, unlike " + batch.name);
        leading = rows->stride;
    }

    int64_t offset(int64_t matrix) const { return tensor.offset + matrix * tensor.strides[0]; }
};

struct Product {
    int64_t batch, m, n, k;
    Matrices a, b, c;

    explicit Product(const Problem& problem)
        : batch(problem.integer("batch")),
          m(problem.integer("m")),
          n(problem.integer("n")),
          k(problem.integer("k")),
          a(problem.tensor("a"), problem.flag("transpose_a")),
          b(problem.tensor("b"), problem.flag("transpose_b")),
          c(problem.dst()) {}
};

KernelPointer gemm(const Problem& problem) {
    const Product p(problem);
    require(p.batch == 1, "Gemm is one product");
    auto kernel = std::make_unique<Routine>(problem, [p](auto factors, const Pack& pack, cl_command_queue* queue) {
        check(clblast::Gemm(row_major, p.a.transpose, p.b.transpose, p.m, p.n, p.k, factors.alpha,
                            buffer(pack, p.a.tensor), p.a.offset(0), p.a.leading, buffer(pack, p.b.tensor),
                            p.b.offset(0), p.b.leading, factors.beta, buffer(pack, p.c.tensor), p.c.offset(0),
                            p.c.leading, queue, nullptr, static_cast<cl_mem>(pack.workspace)));
    });
    // Without a workspace for its padded copies, Gemm allocates one in every call.
    const auto temporary_size =
        problem.dtype() == ACLBENCH_F32 ? clblast::GemmTempBufferSize<float> : clblast::GemmTempBufferSize<half>;
    auto* queue = static_cast<cl_command_queue>(problem.queue);
    size_t bytes = 0;
    check(temporary_size(row_major, p.a.transpose, p.b.transpose, p.m, p.n, p.k, p.a.offset(0), p.a.leading,
                         p.b.offset(0), p.b.leading, p.c.offset(0), p.c.leading, &queue, bytes));
    kernel->needs.workspace_bytes = static_cast<int64_t>(bytes);
    return kernel;
}

KernelPointer gemm_strided_batched(const Problem& problem) {
    return std::make_unique<Routine>(
        problem, [p = Product(problem)](auto factors, const Pack& pack, cl_command_queue* queue) {
            check(clblast::GemmStridedBatched(
                row_major, p.a.transpose, p.b.transpose, p.m, p.n, p.k, factors.alpha, buffer(pack, p.a.tensor),
                p.a.offset(0), p.a.leading, p.a.tensor.strides[0], buffer(pack, p.b.tensor), p.b.offset(0), p.b.leading,
                p.b.tensor.strides[0], factors.beta, buffer(pack, p.c.tensor), p.c.offset(0), p.c.leading,
                p.c.tensor.strides[0], p.batch, queue));
        });
}

struct Convolution {
    Tensor src, weights, dst;
    Window::Axis h, w;

    explicit Convolution(const Problem& problem)
        : src(problem.tensor("src")),
          weights(problem.tensor("weights")),
          dst(problem.dst()),
          h(window_of(problem).h),
          w(window_of(problem).w) {
        require(problem.word("layout") == "nchw", "CLBlast's convolution is nchw");
        require(src.is_dense() && weights.is_dense() && dst.is_dense(), "CLBlast's convolution takes no strides");
        require(problem.integer("group") == 1, "CLBlast's convolution has no groups");
        require(problem.word("activation") == "none", "CLBlast applies no activation");
        for (const Window::Axis& axis : {h, w}) {
            // The far border decides only how many outputs there are.
            const int64_t room = axis.input + 2 * axis.before - axis.reach();
            require(room >= 0 && room / axis.stride + 1 == axis.output, "CLBlast's border is the same on both sides");
        }
    }
};

KernelPointer convgemm(const Problem& problem) {
    return std::make_unique<Routine>(problem, [c = Convolution(problem)](auto factors, const Pack& pack,
                                                                         cl_command_queue* queue) {
        check(clblast::Convgemm<typename decltype(factors)::Element>(
            cross_correlation, c.src.shape[1], c.h.input, c.w.input, c.h.kernel, c.w.kernel, c.h.before, c.w.before,
            c.h.stride, c.w.stride, c.h.dilation, c.w.dilation, c.weights.shape[0], c.src.shape[0], buffer(pack, c.src),
            c.src.offset, buffer(pack, c.weights), c.weights.offset, buffer(pack, c.dst), c.dst.offset, queue));
    });
}

/// The classic pair of routines, which can reach CLBlast's faster indirect Gemm. An image under a 1x1 kernel that
/// skips nothing is already its own matrix of patches.
KernelPointer im2col_gemm(const Problem& problem) {
    const Convolution c(problem);
    const int64_t images = c.src.shape[0];
    const int64_t filters = c.weights.shape[0];
    const int64_t terms = c.weights.count() / filters;
    const int64_t pixels = c.h.output * c.w.output;
    const bool unfolds = c.h.kernel * c.w.kernel * c.h.stride * c.w.stride > 1 || c.h.before + c.w.before > 0;
    require(images * terms * pixels <= INT32_MAX, "CLBlast's kernels index with 32 bits");

    auto kernel = std::make_unique<Routine>(problem, [=](auto factors, const Pack& pack, cl_command_queue* queue) {
        cl_mem patches = unfolds ? static_cast<cl_mem>(pack.workspace) : buffer(pack, c.src);
        for (int64_t image = 0; unfolds && image < images; ++image) {
            check(clblast::Im2col<typename decltype(factors)::Element>(
                cross_correlation, c.src.shape[1], c.h.input, c.w.input, c.h.kernel, c.w.kernel, c.h.before, c.w.before,
                c.h.stride, c.w.stride, c.h.dilation, c.w.dilation, buffer(pack, c.src),
                c.src.offset + image * c.src.strides[0], patches, image * terms * pixels, queue));
        }
        check(clblast::GemmStridedBatched(row_major, Transpose::kNo, Transpose::kNo, filters, pixels, terms,
                                          factors.alpha, buffer(pack, c.weights), c.weights.offset, terms, 0, patches,
                                          unfolds ? 0 : c.src.offset, pixels, terms * pixels, factors.beta,
                                          buffer(pack, c.dst), c.dst.offset, pixels, filters * pixels, images, queue));
    });
    kernel->needs.workspace_bytes = unfolds ? images * terms * pixels * c.src.item_bytes : 0;
    return kernel;
}

}  // namespace

const Library& library() {
    static const Library library{.name = "clblast",
                                 .version = std::to_string(CLBLAST_VERSION_MAJOR) + "." +
                                            std::to_string(CLBLAST_VERSION_MINOR) + "." +
                                            std::to_string(CLBLAST_VERSION_PATCH),
                                 .uses_opencl = true,
                                 .implementations = {
                                     {"conv2d", "Convgemm", convgemm},
                                     {"conv2d", "Im2colGemm", im2col_gemm},
                                     {"matmul", "Gemm", gemm},
                                     {"matmul", "GemmStridedBatched", gemm_strided_batched},
                                 }};
    return library;
}

}  // namespace adapter
