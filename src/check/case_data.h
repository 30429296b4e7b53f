#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "check/answers.h"
#include "check/slices.h"
#include "device/host/guarded_memory.h"

namespace aclbench {

/// Holds a case's answers in another process. See the members of CaseData that have the same names.
class AnswerSource {
public:
    virtual ~AnswerSource() = default;
    virtual std::vector<Comparison> compare(size_t set, const std::vector<std::span<const std::byte>>& outputs,
                                            const Allowance& allowance) = 0;
    virtual Strength strength(size_t set, size_t output, const Allowance& allowance) = 0;
    virtual double allowed_error(size_t set, size_t output, int64_t position, const Allowance& allowance) = 0;
    /// Puts the answers into the shared block, to describe a failure. The case can then no longer pass.
    virtual void reveal() = 0;
};

/// A case's inputs and answers as a worker sees them, whether they lie in the shared block or are streamed.
class CaseData {
public:
    /// `block` is read at each use, since the shared memory may move. It and the operator must outlive this.
    /// With `remote`, the block holds only the inputs.
    CaseData(const Operator& op, Problem problem, DataLayout layout, const std::byte* const& block,
             AnswerSource* remote = nullptr);

    const Operator& op() const { return op_; }
    const DataLayout& layout() const { return layout_; }

    /// Dense and in logical order. If the data is streamed, they last only until another set is used.
    const std::byte* input(size_t set, size_t index);
    std::vector<const std::byte*> inputs(size_t set);

    /// One for each of `outputs`, which are dense and in logical order.
    std::vector<Comparison> compare(size_t set, const std::vector<const std::byte*>& outputs,
                                    const Allowance& allowance);
    Strength strength(size_t set, size_t output, const Allowance& allowance);
    /// The largest error that passes at one element; 0 if it is compared as bits.
    double allowed_error(size_t set, size_t output, int64_t position, const Allowance& allowance);
    /// One for each whole output, valid until the next call. It is only for describing a failure, and for streamed data
    /// it takes much memory.
    std::vector<Answer> answers(size_t set, const Allowance& allowance);

private:
    /// A streamed set's last comparison. Equal outputs spare running the reference again.
    struct Compared {
        uint64_t outputs_hash;
        Allowance allowance;
        std::vector<Comparison> results;
    };

    /// The memory in which one thread works out the answers to slices.
    struct Scratch {
        std::vector<std::vector<std::byte>> inputs;
        OwnAnswers answers;
    };

    /// `whole` is the set's inputs. The result points into them and into `scratch`.
    std::vector<Answer> slice_answers(size_t set, const std::vector<const std::byte*>& whole, const Slice& slice,
                                      const Allowance& allowance, Scratch& scratch) const;
    int64_t threads_for_slices() const;
    std::vector<Comparison> compare_slices(size_t set, const std::vector<const std::byte*>& outputs,
                                           const Allowance& allowance);

    const Operator& op_;
    Problem problem_;
    DataLayout layout_;
    const std::byte* const& block_;

    AnswerSource* remote_;
    std::vector<Slice> slices_;
    std::optional<size_t> drawn_set_;
    std::vector<std::unique_ptr<GuardedMemory>> drawn_inputs_;
    Scratch scratch_;
    std::vector<std::optional<Compared>> compared_;
};

}  // namespace aclbench
