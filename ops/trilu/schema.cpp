#include <cstring>

#include "ops/kernels/indexed_copy.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"

namespace aclbench::trilu {
namespace {

void rules(const Problem& problem) {
    require(problem.tensors[0].rank() >= 2, "src has rank {}, but a matrix has two axes", problem.tensors[0].rank());
}

void reference(const ReferenceJob& job) {
    const TensorDesc& dst = job.problem.output();
    const int64_t columns = dst.shape.back();
    const int64_t rows = dst.shape[dst.rank() - 2];
    const int64_t diagonal = job.problem.integer("diagonal");
    const bool upper = job.problem.flag("upper");
    const std::vector<std::byte> zero = stored_zero(dst);
    for (int64_t at = 0, count = dst.count(); at < count; ++at) {
        const int64_t above = at % columns - at / columns % rows;
        const bool is_kept = upper ? above >= diagonal : above <= diagonal;
        std::memcpy(&job.outputs[0].moved[at * zero.size()], is_kept ? &job.stored[0][at * zero.size()] : zero.data(),
                    zero.size());
    }
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const Dims shape = random.full_shape(std::max(random.rank(), 2), max_steps / 8);
    const int64_t diagonal = random.between(-shape[shape.size() - 2], shape.back());
    return Value::mapping({{"shape", shape},
                           {"diagonal", random.pick<int64_t>({0, 0, 1, -1, diagonal, diagonal})},
                           {"upper", random.chance(0.5)}});
}

indexed::Copy as_copy(const Problem& problem) {
    const int64_t sign = problem.flag("upper") ? 1 : -1;
    indexed::Copy copy = indexed::copy_of(problem);
    indexed::Axis& rows = copy.axes[copy.axes.size() - 2];
    indexed::Axis& columns = copy.axes.back();
    rows.mask = -sign;
    columns.mask = sign;
    copy.first.mask = -sign * std::clamp(problem.integer("diagonal"), -rows.extent, columns.extent);
    copy.mask_length = 2 * (rows.extent + columns.extent);
    return copy;
}

}  // namespace

Operator schema() {
    return {.name = "trilu",
            .known_as = {"tril", "triu"},
            .keys = {shape_key(),
                     {.name = "diagonal", .fallback = 0, .minimum = most_negative, .known_as = {"k", "offset"}},
                     {.name = "upper", .kind = KeyKind::boolean, .fallback = true}},
            .tensors = {{"src"}, {"dst", Role::output}},
            .dtypes = element_dtypes(),
            .mixing = Mixing::none,
            .moves_data = true,
            .real_layers = {"shape: [[512, 512], [2, 1, 128, 160]], diagonal: [0, 1]"},
            .reference = {.compute = reference, .reads_stored = true},
            .rules = rules,
            .generate = generate};
}

std::vector<CpuImplementation> cpu_implementations() {
    return indexed::on_cpu<as_copy>();
}

std::vector<OpenClImplementation> opencl_implementations() {
    return indexed::on_opencl<as_copy>();
}

}  // namespace aclbench::trilu
