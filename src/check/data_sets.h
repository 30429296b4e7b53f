#pragma once

#include <string>
#include <vector>

#include "check/data_layout.h"
#include "op/case.h"

namespace aclbench {

/// A recipe, with the value of the case key `values` that brought it in.
struct ChosenRecipe : DataRecipe {
    Values values = Values::usual;
    /// See DataSet.
    bool one_signed = false;
};

struct ChosenRecipes {
    std::vector<ChosenRecipe> sets;
    /// For Verdict::omitted_checks.
    std::vector<std::string> omitted;
};

/// The data sets on which a case is checked, for a kernel of that precision.
ChosenRecipes choose_recipes(const Case& checked, const Precision& precision);

/// Whether some input is a view in which several elements share one place.
bool has_aliased_input(const Problem& problem);

}  // namespace aclbench
