#include "run/altered_answer.h"

#include "op/reference_job.h"

namespace aclbench {
namespace {

std::vector<double> real_values(const TensorDesc& tensor, const Bytes& stored) {
    std::vector<double> values(tensor.count());
    decode(tensor.dtype, stored.data(), tensor.count(), values.data());
    const int64_t per_channel = tensor.count() / tensor.shape[0];
    for (int64_t position = 0; position < std::ssize(values); ++position) {
        values[position] = tensor.quant.scale(position / per_channel) * (values[position] - tensor.quant.zero_point);
    }
    return values;
}

}  // namespace

Bytes altered_answer(const Operator& op, const Rig& rig, const InputChanges& changes) {
    const Problem& problem = rig.problem();
    const TensorDesc& output = problem.output();
    const size_t inputs = problem.tensors.size() - 1;
    std::vector<Bytes> stored(inputs);
    std::vector<std::vector<double>> values(inputs);
    ReferenceJob job{problem};
    for (size_t index = 0; index < inputs; ++index) {
        job.stored.emplace_back(stored[index] = changes.altered_elements(rig, index));
        if (!op.moves_data()) {
            job.values.emplace_back(values[index] = real_values(problem.tensors[index], stored[index]));
        }
    }
    Bytes answer(output.count() * output.item_bytes());
    std::vector<double> results(op.moves_data() ? 0 : output.count());
    std::vector<float> slack(results.size());
    job.moved = answer;
    job.result = results;
    job.slack = slack;
    op.reference(job);
    for (double& result : results) {
        result = result / output.quant.scale() + output.quant.zero_point;
    }
    encode(output.dtype, results.data(), std::ssize(results), answer.data());
    return answer;
}

}  // namespace aclbench
