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

bool has_half_arithmetic(cl_command_queue queue) {
    cl_device_id device = nullptr;
    size_t size = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, nullptr, &size);
    std::string extensions(size, '\0');
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, extensions.data(), nullptr);
    return extensions.find("cl_khr_fp16") != std::string::npos;
}

/// One use of a routine, in the element type T.
template <typename T>
struct Call {
    using Element = T;
    /// Of `alpha * product + beta * output`.
    T alpha;
    T beta;
    cl_command_queue* queue;
    /// Null for a call that only builds the program, which a routine does before it looks at its arguments.
    const Pack* pack;

    /// Each routine gets one of its sizes through this, so that it refuses a call that only builds.
    size_t size(int64_t real) const { return pack != nullptr ? real : 0; }
    cl_mem workspace() const { return pack != nullptr ? static_cast<cl_mem>(pack->workspace) : nullptr; }
    cl_mem buffer(const Tensor& tensor) const {
        return pack != nullptr ? static_cast<cl_mem>(pack->buffers[tensor.index]) : nullptr;
    }
    void check(StatusCode status) const {
        if (pack != nullptr || status != StatusCode::kInvalidDimension) {
            adapter::check(status);
        }
    }
};

class Routine final : public Kernel {
public:
    /// `enqueue` takes a Call of any element type.
    template <typename Enqueue>
    Routine(const Problem& problem, const Enqueue& enqueue) : queue_(static_cast<cl_command_queue>(problem.queue)) {
        require(problem.find("bias") == nullptr, "CLBlast adds no bias");
        for (const Tensor& tensor : problem.tensors) {
            require(tensor.span <= INT32_MAX, "CLBlast's kernels index with 32 bits");
        }
        if (problem.dtype() == ACLBENCH_F32) {
            enqueue_ = [=, this](const Pack* pack) { enqueue(Call<float>{1, 0, &queue_, pack}); };
            return;
        }
        require(problem.dtype() == ACLBENCH_F16, "CLBlast has no such data type");
        require(has_half_arithmetic(queue_), "CLBlast's f16 needs a device with cl_khr_fp16");
        enqueue_ = [=, this](const Pack* pack) { enqueue(Call<half>{FloatToHalf(1), FloatToHalf(0), &queue_, pack}); };
        needs.accumulator = ACLBENCH_F16;
    }

    /// Left to the first run, compiling would count against that run's time limit.
    void configure() override { enqueue_(nullptr); }
    void run(const Pack& pack) override { enqueue_(&pack); }

private:
    cl_command_queue queue_;
    std::function<void(const Pack*)> enqueue_;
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
    auto kernel = std::make_unique<Routine>(problem, [p](auto call) {
        call.check(clblast::Gemm(row_major, p.a.transpose, p.b.transpose, call.size(p.m), p.n, p.k, call.alpha,
                                 call.buffer(p.a.tensor), p.a.offset(0), p.a.leading, call.buffer(p.b.tensor),
                                 p.b.offset(0), p.b.leading, call.beta, call.buffer(p.c.tensor), p.c.offset(0),
                                 p.c.leading, call.queue, nullptr, call.workspace()));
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
    return std::make_unique<Routine>(problem, [p = Product(problem)](auto call) {
        call.check(clblast::GemmStridedBatched(row_major, p.a.transpose, p.b.transpose, call.size(p.m), p.n, p.k,
                                               call.alpha, call.buffer(p.a.tensor), p.a.offset(0), p.a.leading,
                                               p.a.tensor.strides[0], call.buffer(p.b.tensor), p.b.offset(0),
                                               p.b.leading, p.b.tensor.strides[0], call.beta, call.buffer(p.c.tensor),
                                               p.c.offset(0), p.c.leading, p.c.tensor.strides[0], p.batch, call.queue));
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
    return std::make_unique<Routine>(problem, [c = Convolution(problem)](auto call) {
        call.check(clblast::Convgemm<typename decltype(call)::Element>(
            cross_correlation, call.size(c.src.shape[1]), c.h.input, c.w.input, c.h.kernel, c.w.kernel, c.h.before,
            c.w.before, c.h.stride, c.w.stride, c.h.dilation, c.w.dilation, c.weights.shape[0], c.src.shape[0],
            call.buffer(c.src), c.src.offset, call.buffer(c.weights), c.weights.offset, call.buffer(c.dst),
            c.dst.offset, call.queue));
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

    auto kernel = std::make_unique<Routine>(problem, [=](auto call) {
        cl_mem patches = unfolds ? call.workspace() : call.buffer(c.src);
        for (int64_t image = 0; unfolds && image < images; ++image) {
            call.check(clblast::Im2col<typename decltype(call)::Element>(
                cross_correlation, call.size(c.src.shape[1]), c.h.input, c.w.input, c.h.kernel, c.w.kernel, c.h.before,
                c.w.before, c.h.stride, c.w.stride, c.h.dilation, c.w.dilation, call.buffer(c.src),
                c.src.offset + image * c.src.strides[0], patches, image * terms * pixels, call.queue));
        }
        call.check(clblast::GemmStridedBatched(
            row_major, Transpose::kNo, Transpose::kNo, call.size(filters), pixels, terms, call.alpha,
            call.buffer(c.weights), c.weights.offset, terms, 0, patches, unfolds ? 0 : c.src.offset, pixels,
            terms * pixels, call.beta, call.buffer(c.dst), c.dst.offset, pixels, filters * pixels, images, call.queue));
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
