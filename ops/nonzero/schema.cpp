#include "base/status.h"
#include "op/reference_job.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"

namespace aclbench::nonzero {
namespace {

std::vector<Dims> output_shapes(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    require(!src.is_scalar, "src is a scalar, which has no coordinates");
    return {{src.rank(), problem.integer("size")}};
}

void rules(const Problem& problem) {
    require(problem.output().dtype == DType::s64 || std::ranges::max(problem.tensors[0].shape) <= INT32_MAX,
            "src has too long an axis for s32 indices");
}

void reference(const ReferenceJob& job) {
    const TensorDesc& dst = job.problem.output();
    const Dims& shape = job.problem.tensors[0].shape;
    const int64_t size = dst.shape[1];
    std::vector<double> coordinates(dst.count(), -1);
    for (int64_t at = 0, found = 0; at < std::ssize(job.values[0]) && found < size; ++at) {
        if (job.values[0][at] != 0) {
            for (int64_t axis = std::ssize(shape), rest = at; axis-- > 0; rest /= shape[axis]) {
                coordinates[axis * size + found] = static_cast<double>(rest % shape[axis]);
            }
            ++found;
        }
    }
    encode(dst.dtype, coordinates.data(), dst.count(), job.outputs[0].moved.data());
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    const DType dtype = problem.dtype();
    // Sets with fewer and with more elements than the output has room for.
    const double room =
        static_cast<double>(problem.integer("size")) / std::max(static_cast<double>(problem.tensors[0].count()), 1.0);
    const auto with_density = [](Distribution values, double density) {
        values.density = density;
        return std::vector<Distribution>{values};
    };
    const Distribution small{Distribution::Kind::nonzero, std::max(lowest_value(dtype), -3.0),
                             std::min(highest_value(dtype), 3.0)};
    // A large power of two has zeros in its low bytes, which catches a kernel that tests only those.
    const double top = std::ldexp(1.0, static_cast<int>(8 * item_size(dtype)) - 2);
    const Distribution far = is_float(dtype)           ? any_scale(wide_exponents(dtype).tiny, -1)
                             : dtype == DType::boolean ? small
                                                       : Distribution{Distribution::Kind::normal, top, 0};
    return {{{"sparse", with_density(small, 0.7 * std::min(room, 1.0))},
             {"dense", with_density(small, std::min(1.2 * room, 0.9))},
             {is_float(dtype) ? "tiny" : "large", with_density(far, std::min(room, 0.5))}}};
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const int rank = random.rank();
    const Dims shape = random.full_shape(rank, max_steps / 4 / (rank + 1));
    const int64_t count = element_count(shape);
    return Value::mapping({{"shape", shape}, {"size", random.pick({count, count / 2 + 1, random.extent(count + 2)})}});
}

}  // namespace

Operator schema() {
    std::vector<DType> dtypes = element_dtypes();
    std::erase_if(dtypes, is_quantized);
    return {.name = "nonzero",
            .known_as = {"argwhere"},
            .keys = {{.name = "shape", .kind = KeyKind::shape}, {.name = "size", .minimum = 0}},
            .tensors = {{"src"}, {.name = "indices", .role = Role::output, .is_index = true}},
            .dtypes = dtypes,
            .mixing = Mixing::none,
            .real_layers = {"shape: [1, 8400], size: 300", "shape: [512, 8], size: 1024"},
            .reference = {.compute = reference, .is_exact = [](const Problem&, const TensorDesc&) { return true; }},
            .output_shapes = output_shapes,
            .rules = rules,
            .data_recipes = data_recipes,
            .generate = generate};
}

}  // namespace aclbench::nonzero
