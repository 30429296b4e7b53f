#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "op/data_recipe.h"
#include "op/key.h"
#include "op/problem.h"

namespace aclbench {

class ShapeRandom;
class Random;
struct ReferenceJob;

/// What an operator means, apart from any implementation. `keys` is always a mapping of its own keys, typed as
/// KeyKind says, with the defaults filled in.
class Operator {
public:
    virtual ~Operator() = default;

    virtual std::string name() const = 0;
    /// Parts of other frameworks' names for it, in lower case, used only to suggest the right one.
    virtual std::vector<std::string> known_as() const { return {}; }
    /// In the order in which a case line shows them.
    virtual const std::vector<Key>& keys() const = 0;
    virtual std::vector<DType> dtypes() const = 0;
    /// Every tensor that a case with these keys can have, an optional bias included, output last.
    /// Null `keys` asks for those of any case.
    virtual std::vector<std::string> tensor_names(const Value& keys) const = 0;
    virtual bool can_run_in_place() const { return false; }

    /// Makes equal cases equal: resolves words (`same`), shorthands (`batch`) and negative axes, and erases optional
    /// keys that say what their absence would. What makes no sense is left for `describe` to refuse. Throws
    /// InputError, with no location, if a key that only some cases need is missing.
    virtual void resolve(Value& /*keys*/) const {}
    /// The parameters and dense tensors of resolved keys. Throws Refusal if the case is invalid.
    virtual Problem describe(const Value& keys, DType dtype) const = 0;
    /// States the rules on parameters and inputs with `require`, and returns the shape that the output must have.
    virtual Dims output_shape(const Problem& problem) const = 0;
    /// Completes a quantized problem: each tensor for which the user gave none gets a quantization under which
    /// outputs neither vanish nor saturate. By default all tensors share one.
    virtual void quantize(Problem& problem, Random& random) const;

    /// Outputs are copies of inputs, and are compared as bits.
    virtual bool moves_data() const { return false; }
    /// `accumulator` is the type in which the kernel sums. By default there is one set, of every bit pattern.
    virtual DataRecipes data_recipes(const Problem& problem, DType accumulator) const;

    /// Plain loops in double precision that share no code with a kernel.
    virtual void reference(const ReferenceJob& job) const = 0;

    /// Operations of the direct algorithm, two for each multiply-add.
    virtual double flops(const Problem& /*problem*/) const { return 0; }
    /// Each logical element that is read or written, once.
    virtual double bytes(const Problem& problem) const;

    /// Follows the operator's name in a table: "1x5x7x7 -> 3 filters 3x3, nhwc".
    virtual std::string title(const Problem& problem) const = 0;
    /// What diagnoses call the output's axes: "channel", "row". Empty for "axis 1".
    virtual std::vector<std::string> axis_names(const Problem& /*problem*/) const { return {}; }
    /// Whether this output's window reaches outside the input.
    virtual bool touches_border(const Problem& /*problem*/, const Dims& /*coordinates*/) const { return false; }

    /// Keys of a random edge case, nearly always valid for `dtype`, whose reference takes up to about `max_steps`.
    virtual Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) const = 0;
    /// Layers of real networks, each in the grammar of `--case` but without `op`. A hunt tries them and their
    /// neighbours.
    virtual std::vector<std::string> real_layers() const { return {}; }
    /// Smaller cases that need several keys changed at once, such as an axis dropped from `shape` and `perm`. The
    /// shrinker itself lowers single numbers and restores defaults.
    virtual std::vector<Value> simplify(const Value& /*keys*/) const { return {}; }
};

/// The operator's own verdict, on descriptors alone: its rules, the output's shape and type, and that every view fits
/// its buffer. Every built-in implementation's `validate` starts with it.
Status validate_problem(const Operator& op, const Problem& problem);

/// A seeded scale and a non-zero zero point.
Quantization random_quantization(DType dtype, Random& random);

}  // namespace aclbench
