#include "check/case_data.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "base/arithmetic.h"
#include "base/hash.h"
#include "base/parallel.h"

namespace aclbench {
namespace {

/// About as quick as reading the memory. A change to one word always changes it.
uint64_t hash_of_memory(const std::byte* memory, int64_t bytes) {
    constexpr int64_t chunk = 1 << 16;
    std::atomic<uint64_t> total = 0;
    parallel_ranges(ceil_div(bytes, chunk), chunk / 8, [&](int64_t first, int64_t end) {
        for (int64_t index = first; index < end; ++index) {
            std::array<uint64_t, 4> lanes{};
            int64_t at = index * chunk;
            const int64_t last = std::min(at + chunk, bytes);
            for (; at + 32 <= last; at += 32) {
                std::array<uint64_t, 4> words;
                std::memcpy(words.data(), memory + at, 32);
                for (size_t lane = 0; lane < lanes.size(); ++lane) {
                    lanes[lane] = std::rotl((lanes[lane] ^ words[lane]) * 0x9e3779b97f4a7c15ULL, 29);
                }
            }
            uint64_t hash =
                hash_bytes({reinterpret_cast<const char*>(memory + at), static_cast<size_t>(last - at)}, index);
            for (const uint64_t lane : lanes) {
                hash = hash_combine(hash, lane);
            }
            total += hash;
        }
    });
    return total;
}

}  // namespace

CaseData::CaseData(const Operator& op, Problem problem, DataLayout layout, const std::byte* const& block,
                   AnswerSource* remote)
    : op_(op), problem_(std::move(problem)), layout_(std::move(layout)), block_(block), remote_(remote) {
    if (layout_.is_streamed) {
        slices_ = slices_of(op_, problem_);
        compared_.resize(layout_.sets.size());
    }
}

const std::byte* CaseData::input(size_t set, size_t index) {
    const std::vector<DataSet::Input>& wanted = layout_.sets[set].inputs;
    if (!layout_.is_streamed) {
        return block_ + wanted[index].offset;
    }
    for (size_t each = 0; drawn_set_ != set && each < wanted.size(); ++each) {
        if (each == drawn_inputs_.size()) {
            drawn_inputs_.push_back(scratch_memory(problem_.tensors[each].dense_bytes()));
        }
        make_input(problem_.tensors[each], wanted[each], drawn_inputs_[each]->data());
    }
    drawn_set_ = set;
    return drawn_inputs_[index]->data();
}

std::vector<const std::byte*> CaseData::inputs(size_t set) {
    std::vector<const std::byte*> items(problem_.input_count());
    for (size_t index = 0; index < items.size(); ++index) {
        items[index] = input(set, index);
    }
    return items;
}

std::vector<Answer> CaseData::answers(size_t set, const Allowance& allowance) {
    if (remote_ != nullptr) {
        remote_->reveal();
    }
    const DataSet& data = layout_.sets[set];
    return layout_.is_streamed
               ? scratch_.answers.compute(op_, problem_, data, layout_.precision, inputs(set), allowance)
               : answers_in(op_, problem_, data, inputs(set), block_, allowance);
}

std::vector<Answer> CaseData::slice_answers(size_t set, const std::vector<const std::byte*>& whole, const Slice& slice,
                                            const Allowance& allowance, Scratch& scratch) const {
    std::vector<const std::byte*> parts(whole.size());
    scratch.inputs.resize(whole.size());
    for (size_t index = 0; index < parts.size(); ++index) {
        parts[index] = slice.part_of(problem_, index, whole[index], scratch.inputs[index]);
    }
    return scratch.answers.compute(op_, slice.problem, layout_.sets[set], layout_.precision, parts, allowance);
}

int64_t CaseData::threads_for_slices() const {
    int64_t tensor_bytes = 0;
    for (const TensorDesc& tensor : problem_.tensors) {
        tensor_bytes += tensor.dense_bytes();
    }
    int64_t slice_bytes = 1;
    for (const Slice& slice : slices_) {
        slice_bytes = std::max(slice_bytes, working_bytes(op_, slice.problem));
    }
    // Together, the threads take at most half as much memory as the tensors do.
    return std::clamp<int64_t>(tensor_bytes / 2 / slice_bytes, 1,
                               std::min<int64_t>(available_cores(), std::ssize(slices_)));
}

std::vector<Comparison> CaseData::compare_slices(size_t set, const std::vector<const std::byte*>& outputs,
                                                 const Allowance& allowance) {
    // An answer that could not be sliced is large, so none is kept while another is made or the next run allocates.
    scratch_ = {};
    const std::vector<const std::byte*> whole = inputs(set);
    std::vector<std::vector<Comparison>> parts(slices_.size());
    std::atomic<size_t> next = 0;
    parallel_ranges(threads_for_slices(), INT32_MAX, [&](int64_t /*begin*/, int64_t /*end*/) {
        Scratch scratch;
        std::vector<std::byte> copy;
        for (size_t taken = next++; taken < slices_.size(); taken = next++) {
            const Slice& slice = slices_[taken];
            for (const Answer& expected : slice_answers(set, whole, slice, allowance, scratch)) {
                const size_t output = parts[taken].size();
                const size_t tensor = problem_.input_count() + output;
                Comparison& part = parts[taken].emplace_back(
                    aclbench::compare(expected, slice.part_of(problem_, tensor, outputs[output], copy)));
                for (int64_t& position : part.wrong) {
                    position = slice.position_in_whole(problem_, tensor, position);
                }
            }
        }
    });
    // Merging in order makes the result the same for any number of threads.
    std::vector<Comparison> totals(outputs.size());
    for (std::vector<Comparison>& part : parts) {
        for (size_t output = 0; output < outputs.size(); ++output) {
            totals[output].add(part[output]);
        }
        part.clear();
    }
    return totals;
}

std::vector<Comparison> CaseData::compare(size_t set, const std::vector<const std::byte*>& outputs,
                                          const Allowance& allowance) {
    if (remote_ != nullptr) {
        std::vector<std::span<const std::byte>> spans;
        spans.reserve(outputs.size());
        for (const std::byte* output : outputs) {
            spans.emplace_back(output, problem_.output(spans.size()).dense_bytes());
        }
        return remote_->compare(set, spans, allowance);
    }
    if (!layout_.is_streamed) {
        std::vector<Comparison> results;
        for (const Answer& answer : answers(set, allowance)) {
            results.push_back(aclbench::compare(answer, outputs[results.size()]));
        }
        return results;
    }
    uint64_t hash = 0;
    for (size_t index = 0; index < outputs.size(); ++index) {
        hash = hash_combine(hash, hash_of_memory(outputs[index], problem_.output(index).dense_bytes()));
    }
    std::optional<Compared>& last = compared_[set];
    if (!last || last->outputs_hash != hash || last->allowance != allowance) {
        last = {hash, allowance, compare_slices(set, outputs, allowance)};
    }
    return last->results;
}

Strength CaseData::strength(size_t set, size_t output, const Allowance& allowance) {
    if (remote_ != nullptr) {
        return remote_->strength(set, output, allowance);
    }
    if (!layout_.is_streamed) {
        return strength_of(answers(set, allowance)[output]);
    }
    Strength best = op_.moves_data ? Strength::real : Strength::zeros_are_right;
    for (auto slice = slices_.begin(); slice != slices_.end() && best != Strength::real; ++slice) {
        best = std::max(best, strength_of(slice_answers(set, inputs(set), *slice, allowance, scratch_)[output]));
    }
    return best;
}

double CaseData::allowed_error(size_t set, size_t output, int64_t position, const Allowance& allowance) {
    if (remote_ != nullptr) {
        return remote_->allowed_error(set, output, position, allowance);
    }
    for (const Slice& slice : slices_) {
        if (const int64_t own = slice.position_in_part(problem_, problem_.input_count() + output, position); own >= 0) {
            return op_.moves_data ? 0
                                  : aclbench::allowed_error(
                                        slice_answers(set, inputs(set), slice, allowance, scratch_)[output], own);
        }
    }
    return aclbench::allowed_error(answers(set, allowance)[output], position);
}

}  // namespace aclbench
