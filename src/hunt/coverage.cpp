#include "hunt/coverage.h"

#include <algorithm>

#include <set>
#include "base/text.h"
#include "hunt/numbers.h"
#include "hunt/opt_in_draws.h"
#include "op/operator.h"
#include "op/schema.h"
#include "sweep/resolve.h"

namespace aclbench {

Coverage::Coverage(const HuntTarget& hunted)
    : op_(hunted.op), draws_formats_(hunted.opt_ins.formats && hunted.opt_ins.listed_formats.size() != 1) {
    const Operator& op = hunted.op;
    subject("impl");
    for (const DType dtype : hunted_dtypes(hunted)) {
        count("dtype", std::string(dtype_name(dtype)), 0);
    }
    for (const Key& key : op.keys) {
        if (key.kind == KeyKind::choice || key.kind == KeyKind::boolean) {
            for (const std::string& word : key.kind == KeyKind::choice ? hunted.opt_ins.words_of(key)
                                                                       : std::vector<std::string>{"false", "true"}) {
                count(key.name, word, 0);
            }
        }
    }
    const auto expect = [&](const char* name, std::initializer_list<const char*> words) {
        std::for_each(words.begin(), words.end(), [&](const char* word) { count(name, word, 0); });
    };
    for (const char* word : sizes_names) {
        count("sizes", word, 0);
    }
    if (!op.moves_data) {
        expect("values", {"usual", "wide", "special"});
    }
    expect("history", {"new processes", "siblings"});
    expect("memory", {"dense", "padded", "strided", "after configure"});
    expect("strides", {"zero", "arbitrary on a unit axis", "past 31 bits", "past 32 bits"});
    const OptIns& opt_ins = hunted.opt_ins;
    if (opt_ins.mixed_types && op.mixing != Mixing::none) {
        expect("dtype", {"mixed"});
    }
    if (draws_formats_) {
        expect("memory", {"formats"});
    }
    if (opt_ins.empty_tensors) {
        expect("sizes", {"empty"});
    }
    if (op.can_run_in_place) {
        count("memory", "in place", 0);
    }
}

Coverage::Subject& Coverage::subject(const std::string& name) {
    const auto found =
        std::find_if(subjects_.begin(), subjects_.end(), [&](const Subject& known) { return known.name == name; });
    return found != subjects_.end() ? *found : subjects_.emplace_back(Subject{name, {}});
}

void Coverage::count(const std::string& name, const std::string& word, int64_t times) {
    auto& counts = subject(name).counts;
    const auto found = std::find_if(counts.begin(), counts.end(), [&](const auto& one) { return one.first == word; });
    (found != counts.end() ? *found : counts.emplace_back(word, 0)).second += times;
}

void Coverage::stretch(const std::string& name, int64_t number) {
    Subject& range = subject(name);
    range.low = std::min(range.low, number);
    range.high = std::max(range.high, number);
}

void Coverage::add_impl(const std::string& impl) {
    count("impl", impl);
}

void Coverage::add_strides(const Problem& problem) {
    std::set<std::string> kinds;
    for (const TensorDesc& tensor : problem.tensors) {
        TensorDesc dense = tensor;
        dense.set_padding({});
        for (int axis = 0; axis < tensor.rank() && tensor.is_view; ++axis) {
            if (tensor.shape[axis] > 1 && tensor.strides[axis] == 0) {
                kinds.insert("zero");
            } else if (tensor.is_dense() && tensor.strides[axis] != dense.strides[axis]) {
                kinds.insert("arbitrary on a unit axis");
            }
        }
        for (const int bits : {31, 32}) {
            if (tensor.span > (int64_t{1} << bits)) {
                kinds.insert(fmt::format("past {} bits", bits));
            }
        }
    }
    for (const std::string& kind : kinds) {
        count("strides", kind);
    }
}

void Coverage::add_case(const CaseGroup& group, size_t index) {
    const Case& checked = group.cases[index];
    ++cases_;
    add_strides(checked.problem);
    if (index > 0) {
        return count("history", "siblings");
    }
    count("sizes", sizes_names[static_cast<size_t>(group.sizes)]);
    count("history", "new processes", group.new_process ? 1 : 0);
    if (!op_.moves_data) {
        count("values", checked.mapping.has("values") ? checked.mapping.at("values").text() : "usual");
    }
    const Problem& problem = checked.problem;
    count("dtype", mixes_types(op_, problem) ? "mixed" : dtype_name(problem.dtype()));
    if (draws_formats_ && checked.mapping.has("format")) {
        count("memory", "formats");
    }
    if (problem.has_empty_tensor() || std::ranges::any_of(problem.tensors, &TensorDesc::is_scalar)) {
        count("sizes", problem.has_empty_tensor() ? "empty" : "scalar");
    }
    stretch("rank", problem.tensors.front().rank());
    Value keys = operator_keys(op_, checked.mapping);
    for (const Key& key : op_.keys) {
        Value* value = keys.find(key.name);
        if (value == nullptr || key.kind == KeyKind::permutation) {
            continue;
        }
        if (key.kind == KeyKind::choice || key.kind == KeyKind::boolean) {
            count(key.name, value->to_yaml());
        }
        for (const Value* number : integers_in(*value)) {
            stretch(key.name, key.kind == KeyKind::axis ? problem.integer(key.name) : number->integer());
        }
    }
    const bool strided = std::any_of(problem.tensors.begin(), problem.tensors.end(),
                                     [](const TensorDesc& tensor) { return tensor.is_view; });
    count("memory", strided ? "strided" : checked.mapping.has("padding") ? "padded" : "dense");
    count("memory", "after configure", checked.padded_after_configure ? 1 : 0);
    if (problem.in_place()) {
        count("memory", "in place");
    }
    stretch("output elements", problem.output().count());
    if (checked.threads > 0) {
        stretch("threads", checked.threads);
    }
    if (checked.schedule.windows > 0) {
        stretch("windows", checked.schedule.windows);
    }
}

std::vector<std::string> Coverage::lines() const {
    std::vector<std::string> lines;
    std::vector<std::string> ranges;
    for (const Subject& one : subjects_) {
        std::vector<std::string> met;
        std::vector<std::string> missed;
        for (const auto& [word, times] : one.counts) {
            (times > 0 ? met : missed).push_back(times > 0 ? fmt::format("{} {}", word, times) : word);
        }
        if (!met.empty()) {
            lines.push_back(
                fmt::format("{}: {}{}", one.name, join(met), missed.empty() ? "" : "; never " + join(missed)));
        } else if (!missed.empty() && cases_ > 0) {
            lines.push_back(fmt::format("{}: never {}", one.name, join(missed)));
        } else if (one.low <= one.high) {
            ranges.push_back(one.low == one.high ? fmt::format("{} {}", one.name, one.low)
                                                 : fmt::format("{} {}..{}", one.name, one.low, one.high));
        }
    }
    if (!ranges.empty()) {
        lines.push_back("ranges: " + join(ranges));
    }
    return lines;
}

}  // namespace aclbench
