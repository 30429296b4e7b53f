#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <array>
#include "op/data_recipe.h"
#include "op/key.h"
#include "op/problem.h"

namespace aclbench {

class Random;
class ShapeRandom;
struct ReferenceJob;
struct UserOperator;

/// One of an operator's tensors. Where a field names a key, an empty name means that no key decides.
struct TensorSpec {
    std::string name;
    Role role = Role::input;
    /// A boolean key without which there is no such tensor.
    std::string present_if = {};
    /// A boolean key under which it is constant.
    std::string constant_if = {};
    /// A key with a list of shapes. There is a numbered tensor for each.
    std::string one_for_each = {};
    /// The key `layout` orders its axes.
    bool follows_layout = false;
    /// Its type if the case's `dtype` is the single word `first`. Null means that word. `settings` are the keys or the
    /// parameters.
    DType (*usual_type)(DType first, const Value& settings) = nullptr;
    /// It has this type in every case. If it is the first input, `dtype` speaks of the first one that has no such type.
    std::optional<DType> fixed_type = {};
    /// A key with an axis of the first input. The tensor holds indices along that axis, as s64 or s32. Where the
    /// input's values tie, any of their indices is right.
    std::string indices_along = {};
    /// It holds other positions, as s64 or s32.
    bool is_index = false;
    /// For an input of indices: the extents of the axes that its elements index in turn. An index lies in
    /// [-extent, extent), and counts from the end if it is negative.
    Dims (*indexed_extents)(const Problem&) = nullptr;

    bool holds_indices() const { return is_index || indexed_extents != nullptr || !indices_along.empty(); }
};

/// Which types an operator's tensors may have besides their usual ones.
enum class Mixing {
    none,
    /// Any floats together, or any quantized types together.
    same_kind,
    /// What the operator's own rules allow.
    own_rules,
};

/// The exact answer and its error bound.
struct Reference {
    /// Plain loops in double precision that share no code with a kernel.
    std::function<void(const ReferenceJob&)> compute;
    /// It does not use ReferenceJob::values, so they need not be made.
    bool reads_stored = false;
    /// The ways in which a large problem can be cut into smaller ones with the same parameters. Each gives, for every
    /// tensor, the axis that is cut, or -1 if every part needs all of it.
    std::function<std::vector<Dims>(const Problem&)> independent_axes = {};
    /// Whether an output has one right value in its own type, as the result of integer arithmetic, a comparison or a
    /// cast has. The reference then gives stored items, so 64-bit integers lose nothing.
    std::function<bool(const Problem&, const TensorDesc& output)> is_exact = {};
};

/// What an operator means, apart from any implementation. op/schema.h derives its problems, rules, titles and edge
/// cases from this. Only the name, the keys, the tensors, the types and the reference are needed.
///
/// `keys` is always a mapping of the operator's own keys, typed as KeyKind says, with the defaults filled in.
struct Operator {
    std::string name;
    /// Parts of other frameworks' names for it, in lower case, used only to suggest the right one.
    std::vector<std::string> known_as = {};
    /// In the order in which a case line shows them.
    std::vector<Key> keys;
    /// The inputs, then the outputs.
    std::vector<TensorSpec> tensors;
    /// The single words that `dtype` may be.
    std::vector<DType> dtypes;
    /// Those of them that it gained after its release. Only a kernel that opts in is offered them.
    std::vector<DType> later_dtypes = {};
    Mixing mixing = Mixing::same_kind;
    /// Types of the first two inputs and of the output that real programs use together. A hunt tries them.
    std::vector<std::array<DType, 3>> common_mixes = {};
    bool can_run_in_place = false;
    /// Outputs are copies of inputs, and are compared as bits.
    bool moves_data = false;
    /// Its built-in kernels read and write each tensor in its own type, so the backends make no f32 copies for them.
    /// That also holds for any problem whose first output is exact.
    bool converts_types = false;
    /// Each output is a sum of products of the first two inputs.
    bool is_product = false;
    /// What diagnoses call the output's axes: "channel", "row". Empty for "axis 1".
    std::vector<std::string> axis_names = {};
    /// Layers of real networks, each in the grammar of `--case` but without `op`. A hunt tries them and their
    /// neighbours.
    std::vector<std::string> real_layers = {};
    Reference reference;

    /// Makes equal cases equal: resolves words (`same`) and shorthands (`batch`). Negative axes are resolved before.
    /// Throws InputError, with no location, if a key that only some cases need is missing.
    std::function<void(Value& keys)> resolve = {};
    /// One for each input that the case has. By default they are the values of the shape keys in turn, and an input
    /// without such a value has the shape of the one before.
    std::function<std::vector<Dims>(const Value& keys)> input_shapes = {};
    /// Adds parameters that are no key's value. The problem has its inputs.
    std::function<void(Problem&)> add_parameters = {};
    /// From the parameters and the inputs. By default each output has the first input's shape.
    std::function<std::vector<Dims>(const Problem&)> output_shapes = {};
    /// States further rules with `require`.
    std::function<void(const Problem&)> rules = {};
    /// Gives a quantization to each quantized tensor for which the user gave none, so that outputs neither vanish nor
    /// saturate. By default all of them share one.
    std::function<void(Problem&, Random&)> quantize = {};
    /// The value that stands in for an empty input's elements without changing any result. By default it is 0.
    std::function<double(const Problem&)> neutral_value = {};

    /// `accumulator` is the type in which the kernel sums. The default is every bit pattern if the operator moves
    /// data, and otherwise ordinary and large values.
    std::function<DataRecipes(const Problem&, DType accumulator)> data_recipes = {};
    /// Operations of the direct algorithm, two for each multiply-add.
    std::function<double(const Problem&)> flops = [](const Problem&) { return 0.0; };
    /// Follows the operator's name in a table: "1x5x7x7 -> 3 filters 3x3, nhwc". By default it lists the keys.
    std::function<std::string(const Problem&)> title = {};
    /// Whether the window of the output at these coordinates reaches outside the input.
    std::function<bool(const Problem&, const Dims& coordinates)> touches_border = {};
    /// Keys of a random edge case, nearly always valid for `dtype`, whose reference takes up to about `max_steps`. By
    /// default each key is drawn by its kind.
    std::function<Value(ShapeRandom&, DType dtype, int64_t max_steps)> generate = {};
    /// Replaces the default steps that shrink several keys at once.
    std::function<std::vector<Value>(const Value& keys)> simplify = {};

    /// Null for a built-in operator. See op/user_operator.h.
    std::shared_ptr<const UserOperator> user = {};
};

}  // namespace aclbench
