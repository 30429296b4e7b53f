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
    const auto save = [&](const std::string& name, DType dtype, const Dims& shape, const std::byte* elements) {
        write_npy(job.dump_folder + "/" + name + ".npy", dtype, shape,
                  {elements, static_cast<size_t>(element_count(shape) * item_size(dtype))});
    };
    const Answer answer = fixture.answer();
    for (size_t input = 0; input < answer.set.inputs.size(); ++input) {
        const TensorDesc& tensor = fixture.problem().tensors[input];
        save(tensor.name, tensor.dtype, tensor.shape, answer.block + answer.set.inputs[input]);
    }
    const TensorDesc& output = answer.output;
    save(output.name, output.dtype, output.shape, seen.output->data());
    save("expected", answer.set.error_bound < 0 ? output.dtype : DType::f64, output.shape,
         answer.block + answer.set.answer);
    if (output.span != output.count() && output.span / output.count() < 8192) {
        Buffer& buffer = fixture.staged_output().buffer();
        save(output.name + "_buffer", output.dtype, {output.span}, buffer.map(Buffer::Access::read));
        buffer.unmap();
    }
}

}  // namespace aclbench
