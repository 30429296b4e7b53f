#pragma once

#include <string>
#include <vector>

#include "op/case.h"

namespace aclbench {

/// A recipe, with the value of the case key `values` that brought it in.
struct ChosenRecipe : DataRecipe {
    Values values = Values::usual;
};

struct ChosenRecipes {
    std::vector<ChosenRecipe> sets;
    /// For Verdict::omitted_checks.
    std::vector<std::string> omitted;
};

/// The data sets on which a case is checked, for a kernel that sums in `accumulator`.
ChosenRecipes choose_recipes(const Case& checked, DType accumulator);

/// Whether each input is drawn with one sign throughout, and without zeros.
bool is_one_signed(const DataRecipe& recipe);

/// Whether the user chose this input's data.
bool is_given(const InputSource& source);

/// Whether some input is a view in which several elements share one place.
bool has_aliased_input(const Problem& problem);

}  // namespace aclbench
