#pragma once

#include <vector>

#include "base/status.h"
#include "op/operator.h"

namespace aclbench {

/// What a kernel is offered only because it asks for it. A `validate` that was written without these in mind may look
/// at one tensor's type alone, and would take cases that its kernel cannot run.
struct OptIns {
    bool mixed_types = false;
    /// Of those for which `needs_opt_in` holds.
    std::vector<DType> types = {};
    bool formats = false;
    bool empty_tensors = false;
    /// If the kernel lists all the values of `dtype` or of `format` that it takes, a hunt draws from these.
    Value::List listed_dtypes = {};
    Value::List listed_formats = {};
    /// False if the kernel says that it takes no padding that is applied after `configure`. A hunt then draws none.
    bool late_padding = true;
    /// It is ready for every key, word and type that an operator has gained since its release.
    bool all_additions = false;
    /// Otherwise, those that it names: a key by its name, and a word or a type as "fn silu" or "dtype s64".
    std::vector<std::string> additions = {};

    static OptIns everything();
    bool takes(DType dtype) const;
    bool takes(const Operator& op, DType dtype) const;
    /// Those of a choice's words that it may be offered.
    std::vector<std::string> words_of(const Key& key) const;
};

/// Throws Refusal, naming the first thing in the problem for which the kernel has not opted in.
void require_opted_in(const OptIns& opt_ins, const Operator& op, const Problem& problem);

}  // namespace aclbench
