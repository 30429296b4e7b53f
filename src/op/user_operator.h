#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "op/catalogue.h"

namespace aclbench {

/// What an operator that a user's file defines has besides its schema. user/load.h makes them.
struct UserOperator {
    /// Absolute.
    std::string path;
    /// "function", "kernelbench" or "definition".
    std::string kind;
    /// The value of `op` that names it from any folder: the path, and the function if there is one.
    std::string source;
    /// The same from the working folder.
    std::string spelling;
    /// Changes with the code of the reference.
    std::string fingerprint;
    /// Its keys and tensors, which a case's id hashes.
    std::string signature;

    /// For each input, whether only some data is valid in it, so that the harness must put nothing else there.
    std::vector<bool> is_restricted = {};
    /// Takes the place of Reference::compute. The second argument is the value of `values` that brought the data in.
    std::function<void(const ReferenceJob&, Values)> compute = {};
    /// Gives the restricted inputs valid data, after all have been drawn. Those that the case supplies are null.
    std::function<void(const Problem&, uint64_t seed, const std::vector<std::byte*>& inputs)> restrict_inputs = {};
    /// What the reference does besides reading and writing each element, in the units of Operator::generate.
    std::function<double(const Problem&)> steps = {};
    /// About the memory that the reference's process takes.
    std::function<double(const Problem&)> working_bytes = {};
};

/// Thrown in a worker that meets a user's operator which it has not been told of. It is no std::exception, so that
/// nothing mistakes it for a failure.
struct OperatorNeeded {
    /// See UserOperator::source.
    std::string source;
};

/// Every catalogue has it from now on.
const Operator& add_user_operator(Operator op);
/// In the order in which they were added. They last as long as the process.
std::vector<const CatalogueEntry*> user_operators();

bool is_restricted_input(const Operator& op, size_t tensor);

/// A case's mapping with an `op` that another command can read: a user's operator is named by its file.
Value with_operator_file(Value mapping, bool from_any_folder = false);

}  // namespace aclbench
