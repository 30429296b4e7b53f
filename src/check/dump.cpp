#include "check/dump.h"

#include <filesystem>

#include "tensor/npy.h"

namespace aclbench {

void dump_tensors(const Job& job, KernelFixture& fixture, const Observation& seen) {
    if (job.dump_folder.empty()) {
        return;
    }
    std::error_code ignored;  // Writing the first file reports it.
    std::filesystem::create_directories(job.dump_folder, ignored);
    const auto save = [&](const std::string& name, const TensorDesc& tensor, const std::byte* items) {
        write_npy(job.dump_folder + "/" + name + ".npy", tensor, items);
    };
    const Problem& problem = fixture.problem();
    for (size_t index = 0; index < problem.input_count(); ++index) {
        save(problem.tensors[index].name, problem.tensors[index], job.data->input(fixture.staged_set(), index));
    }
    const std::vector<Answer> answers = job.data->answers(fixture.staged_set(), fixture.allowance());
    for (size_t index = 0; index < answers.size(); ++index) {
        const TensorDesc& output = problem.output(index);
        save(output.name, output, seen.outputs[index].elements->data());
        TensorDesc exact = output;
        exact.dtype = answers[index].is_stored() ? output.dtype : DType::f64;
        save(answers.size() == 1 ? "expected" : "expected_" + output.name, exact, answers[index].values);
        if (output.span != output.count() && output.span < 8192 * std::max<int64_t>(output.count(), 1)) {
            Buffer& buffer = fixture.staged_output(index).buffer();
            save(output.name + "_buffer", TensorDesc::dense(output.name, output.role, output.dtype, {output.span}),
                 buffer.map(Buffer::Access::read));
            buffer.unmap();
        }
    }
}

}  // namespace aclbench
