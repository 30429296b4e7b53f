#include "ops/concat/concat.h"
#include "ops/kernels/opencl/packets.h"

namespace aclbench::concat {
namespace {

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    const Problem& problem = request.problem;
    const DType word = packets::word_for(problem.output().item_bytes());
    LaunchPlan planned;
    for (const Copy& copy : copies_of(problem, item_size(word))) {
        const int input = copy.input;
        const int64_t words = problem.tensors[input].buffer_bytes() / item_size(word);
        planned.launches.push_back(
            packets::map_launch(request, style, {{"copy.cl"}, word, {input}, copy.axes, {copy.offsets, {0, words}}}));
    }
    return planned;
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(packets::map_tunables);
}

}  // namespace aclbench::concat
