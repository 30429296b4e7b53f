#include "op/opt_ins.h"

#include <algorithm>

#include "op/schema.h"

namespace aclbench {
namespace {

bool takes_addition(const OptIns& opt_ins, const std::string& addition) {
    return opt_ins.all_additions || std::ranges::count(opt_ins.additions, addition) > 0;
}

void require_known_keys(const OptIns& opt_ins, const Operator& op, const Problem& problem) {
    for (const Key& key : op.keys) {
        const Value* value = problem.keys.find(key.name);
        if (value != nullptr && key.added_later && *value != key.fallback) {
            require(takes_addition(opt_ins, key.name), "it has not opted in to the key {}", key.name);
        }
        if (value != nullptr && !key.later_words.empty()) {
            require(std::ranges::count(opt_ins.words_of(key), value->text()) > 0, "it has not opted in to {}: {}",
                    key.name, value->text());
        }
    }
}

}  // namespace

OptIns OptIns::everything() {
    OptIns all{.mixed_types = true, .formats = true, .empty_tensors = true, .all_additions = true};
    std::ranges::copy_if(all_dtypes(), std::back_inserter(all.types), needs_opt_in);
    return all;
}

bool OptIns::takes(DType dtype) const {
    return !needs_opt_in(dtype) || std::ranges::count(types, dtype) > 0;
}

bool OptIns::takes(const Operator& op, DType dtype) const {
    return takes(dtype) &&
           (std::ranges::count(op.later_dtypes, dtype) == 0 || takes_addition(*this, "dtype " + dtype_name(dtype)));
}

std::vector<std::string> OptIns::words_of(const Key& key) const {
    std::vector<std::string> words = key.words;
    std::erase_if(words, [&](const std::string& word) {
        return std::ranges::count(key.later_words, word) > 0 && !takes_addition(*this, key.name + " " + word);
    });
    return words;
}

void require_opted_in(const OptIns& opt_ins, const Operator& op, const Problem& problem) {
    require_known_keys(opt_ins, op, problem);
    if (opt_ins.takes(problem.dtype())) {
        require(opt_ins.takes(op, problem.dtype()), "it has not opted in to {} on {}", op.name,
                dtype_name(problem.dtype()));
    }
    for (const TensorDesc& tensor : problem.tensors) {
        // Whoever writes a kernel for an operator with a mask or a condition knows that it is a bool.
        const bool is_usual_bool = tensor.dtype == DType::boolean && problem.dtype() != DType::boolean &&
                                   usual_type(spec_of(op, tensor), problem.dtype(), problem.params) == DType::boolean;
        if (!opt_ins.takes(tensor.dtype) && !is_usual_bool && !spec_of(op, tensor).fixed_type) {
            throw Refusal("it has not opted in to the type " + dtype_name(tensor.dtype));
        }
        require(opt_ins.formats || !tensor.has_format, "it has not opted in to formats");
    }
    require(opt_ins.mixed_types || !mixes_types(op, problem), "it has not opted in to mixed types");
    require(opt_ins.empty_tensors || !problem.has_empty_tensor(), "it has not opted in to empty tensors");
}

}  // namespace aclbench
