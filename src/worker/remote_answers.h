#pragma once

#include <optional>

#include "check/case_data.h"
#include "worker/shared_memory.h"
#include "worker/wire.h"

// A Python kernel can read all of its process's memory in a few lines. So its worker gets only the inputs, and sends
// each output to the supervisor, which holds the answers and compares.

namespace aclbench {

/// The worker's end. It asks through the worker's socket, in the middle of a request.
AnswerSource& supervisors_answers();

/// The supervisor's end, for the data of one executor.
class AnswerKeeper {
public:
    /// What workers map in place of the block that has the answers.
    const SharedMemory& inputs() const { return inputs_; }

    /// The executor has made other data.
    void forget() { data_.reset(); }
    /// Comes before each request to a worker that may use the data. `block` must stay until `forget`.
    void begin_request(const Operator& op, const Problem& problem, const DataLayout& layout, const std::byte* block);
    /// For a request whose job has only some of the data sets, until the next request.
    void narrow_to(const DataLayout& layout);
    /// Throws Refusal if there is no data that the question could be about.
    Wire answer(Wire& question);
    /// Whether a pass that the worker reports for its last request agrees with the comparisons made here.
    bool confirms_pass() const { return has_compared_ && !has_seen_failure_; }

private:
    SharedMemory inputs_;
    const std::byte* block_ = nullptr;
    Problem problem_;
    std::optional<CaseData> data_;
    /// The answers were copied into `inputs_`, so that the worker could describe a failure.
    bool has_revealed_ = false;
    bool is_narrowed_ = false;
    bool has_compared_ = false;
    bool has_seen_failure_ = false;
};

}  // namespace aclbench
