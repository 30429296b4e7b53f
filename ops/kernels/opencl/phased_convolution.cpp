#include "ops/kernels/phased_convolution.h"

#include "base/arithmetic.h"
#include "ops/kernels/opencl/indexed_copy.h"
#include "ops/kernels/opencl/product.h"

namespace aclbench::phased {
namespace {

using ChooseKernel = product::MainKernel (*)(const PlanRequest&, const product::Product&);

/// The copies that the products read come first, and those that read the products last.
class PhasedPlanner {
public:
    PhasedPlanner(const PlanRequest& request, ChooseKernel choose)
        : request_(request),
          choose_(choose),
          c_(convolution_of(request.problem)),
          product_(common_product(request.problem, c_)),
          builder_(request, product_) {}

    LaunchPlan plan() && {
        if (c_.has_gaps()) {
            fill_with_bias(product_.dst.buffer, c_.operands.dst, c_.outputs[0]);
        }
        for (const Phase& depth : c_.phases[0]) {
            c_.has_depth ? add_stack(depth) : multiply(product_, c_.operands);
        }
        LaunchPlan plan = builder_.finish();
        plan.launches.insert(plan.launches.begin(), before_.begin(), before_.end());
        plan.launches.insert(plan.launches.end(), after_.begin(), after_.end());
        return plan;
    }

private:
    static product::Product common_product(const Problem& problem, const Convolution& c) {
        product::Product product;
        product.a = product::operand(problem, 0, {});
        product.b = product::operand(problem, 1, {});
        product.dst = product::operand(problem, problem.index_of("dst"), {});
        product.batches = c.groups;
        product.images = c.images;
        product.columns = c.filters;
        product.constant_b = product.grouped = true;
        set_arithmetic(product, problem);
        return product;
    }

    /// A copy to so many planes of each image, whose last axis is the channels.
    indexed::Copy copy_to(const View& dst, int64_t planes) const {
        return {.item_bytes = c_.item_bytes,
                .axes = {{c_.images, dst.image},
                         {planes, dst.space[0]},
                         {c_.outputs[1], dst.space[1]},
                         {c_.outputs[2], dst.space[2]},
                         {c_.groups * c_.filters, dst.channel}},
                .first = {dst.offset}};
    }

    void fill_with_bias(const Argument& buffer, const View& dst, int64_t planes) {
        indexed::Copy copy = copy_to(dst, planes);
        if (const TensorDesc* bias = request_.problem.find("bias")) {
            copy.first.src = bias->offset;
            copy.axes.back().src = bias->strides[0];
        } else {
            copy.mask_length = 0;
        }
        before_.push_back(copy_launch(request_, copy, buffer, TensorArgument{product_.bias}));
    }

    /// Gives the offset of the copy in the workspace.
    int64_t copy_to_workspace(indexed::Copy copy, product::Operand& operand, bool once) {
        copy.first.dst = builder_.reserve(copy.positions(), c_.item_bytes);
        before_.push_back(copy_launch(request_, copy, WorkspaceArgument{}, operand.buffer));
        before_.back().once = once;
        operand.buffer = WorkspaceArgument{};
        return copy.first.dst;
    }

    void add_stack(const Phase& depth) {
        Stack stack(c_, depth);
        product::Product product = product_;
        product.images *= depth.outputs;
        stack.operands.src.offset = copy_to_workspace(stack.src, product.a, false);
        stack.operands.weights.offset = copy_to_workspace(stack.weights, product.b, true);
        View& dst = stack.operands.dst;
        if (c_.images > 1 && depth.outputs > 1 && dst.image != depth.outputs * dst.space[0]) {
            // A product's images lie evenly spaced, and these planes do not.
            indexed::Copy copy = copy_to(dst, depth.outputs);
            int64_t count = 1;
            for (auto axis = copy.axes.rbegin(); axis != copy.axes.rend(); ++axis) {
                axis->src = std::exchange(count, count * axis->extent);
            }
            copy.first.src = builder_.reserve(count, c_.item_bytes);
            after_.push_back(copy_launch(request_, copy, product.dst.buffer, WorkspaceArgument{}));
            product.dst.buffer = WorkspaceArgument{};
            dst = {copy.first.src,
                   c_.filters,
                   copy.axes[0].src,
                   1,
                   {copy.axes[1].src, copy.axes[2].src, copy.axes[3].src}};
            if (c_.has_gaps()) {
                fill_with_bias(WorkspaceArgument{}, dst, depth.outputs);
            }
        }
        dst.image = depth.outputs > 1 ? dst.space[0] : dst.image;
        multiply(product, stack.operands);
    }

    void multiply(product::Product product, const Operands& operands) {
        const auto layout = [](const View& view) {
            return product::Layout{view.offset, view.group, view.image, view.space[1], view.space[2], view.channel};
        };
        const auto slide = [](const Phase& phase) {
            const WindowAxis& window = phase.window;
            return product::Slide{window.input,  phase.outputs,   window.kernel,
                                  window.stride, window.dilation, window.before};
        };
        product.channels = operands.channels;
        for (const Phase& rows : c_.phases[1]) {
            for (const Phase& columns : c_.phases[2]) {
                const Operands seen = operands.in_phase(1, rows).in_phase(2, columns);
                product.a.layout = layout(seen.src);
                product.b.layout = layout(seen.weights);
                product.dst.layout = layout(seen.dst);
                product.y = slide(rows);
                product.x = slide(columns);
                builder_.multiply(product, choose_(request_, product));
            }
        }
    }

    const PlanRequest& request_;
    ChooseKernel choose_;
    Convolution c_;
    product::Product product_;
    product::PlanBuilder builder_;
    std::vector<Launch> before_, after_;
};

LaunchPlan plan_in_blocks(const PlanRequest& request) {
    require(indexing::is_cpu(request) || request.device.info().simulated,
            "it keeps whole blocks in private memory, which only a CPU has room for");
    return PhasedPlanner(request, product::blocked_kernel).plan();
}

}  // namespace

std::vector<OpenClImplementation> on_opencl() {
    return {{"tiled", [](const PlanRequest& request) { return PhasedPlanner(request, product::tiled_kernel).plan(); },
             [](const PlanRequest& request) { return !indexing::is_cpu(request); }},
            {"blocked", plan_in_blocks}};
}

}  // namespace aclbench::phased
