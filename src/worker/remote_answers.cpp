#include "worker/remote_answers.h"

#include <unistd.h>

#include <algorithm>

#include "worker/protocol.h"

namespace aclbench {

inline auto fields(Comparison& x) {
    return std::tie(x.wrong, x.first_wrong.expected, x.first_wrong.actual, x.first_wrong.allowed, x.accuracy,
                    x.rounding);
}

namespace {

enum class Question : uint8_t { compare, strength, allowed_error, reveal };

class SupervisorsAnswers final : public AnswerSource {
public:
    std::vector<Comparison> compare(size_t set, const std::vector<std::span<const std::byte>>& outputs,
                                    const Allowance& allowance) override {
        std::vector<std::vector<std::byte>> copies;
        copies.reserve(outputs.size());
        for (const std::span<const std::byte> output : outputs) {
            copies.emplace_back(output.begin(), output.end());
        }
        return ask(Question::compare, set, allowance, copies).get<std::vector<Comparison>>();
    }
    Strength strength(size_t set, size_t output, const Allowance& allowance) override {
        return ask(Question::strength, set, allowance, output).get<Strength>();
    }
    double allowed_error(size_t set, size_t output, int64_t position, const Allowance& allowance) override {
        return ask(Question::allowed_error, set, allowance, output, position).get<double>();
    }
    void reveal() override { ask(Question::reveal, size_t{0}, Allowance()); }

private:
    template <class... Parts>
    Wire ask(const Parts&... parts) const {
        if (getpid() != process_) {
            _exit(0);  // A copy that the kernel forked has returned into the harness.
        }
        std::optional<Wire> reply = send_message(worker_socket_fd, Wire::of(Reply::question, parts...))
                                        ? receive_message(worker_socket_fd)
                                        : std::nullopt;
        if (!reply) {
            throw std::runtime_error("the worker's socket was closed");
        }
        return std::move(*reply);
    }

    pid_t process_ = getpid();
};

}  // namespace

AnswerSource& supervisors_answers() {
    static SupervisorsAnswers answers;
    return answers;
}

void AnswerKeeper::begin_request(const Operator& op, const Problem& problem, const DataLayout& layout,
                                 const std::byte* block) {
    has_compared_ = problem.has_nothing_to_do();
    has_seen_failure_ = false;
    if (std::exchange(has_revealed_, false)) {
        std::fill_n(inputs_.reserve(0), inputs_.size(), std::byte{0});
        data_.reset();
    }
    if (!std::exchange(is_narrowed_, false) && data_) {
        return;
    }
    block_ = block;
    problem_ = problem;
    data_.emplace(op, problem, layout, block_);
    std::byte* const copy = inputs_.reserve(layout.bytes);
    for (size_t set = 0; set < layout.sets.size() && !layout.is_streamed; ++set) {
        for (size_t index = 0; index < problem.input_count(); ++index) {
            const int64_t offset = layout.sets[set].inputs[index].offset;
            std::copy_n(block + offset, problem.tensors[index].dense_bytes(), copy + offset);
        }
    }
}

void AnswerKeeper::narrow_to(const DataLayout& layout) {
    if (data_ && layout.sets.size() != data_->layout().sets.size()) {
        const Operator& op = data_->op();
        data_.emplace(op, problem_, layout, block_);
        is_narrowed_ = true;
    }
}

Wire AnswerKeeper::answer(Wire& question) {
    const auto kind = question.get<Question>();
    const auto set = question.get<size_t>();
    const auto allowance = question.get<Allowance>();
    if (!data_ || set >= data_->layout().sets.size()) {
        throw Refusal("the worker asks about data that does not exist");
    }
    if (kind == Question::reveal) {
        has_revealed_ = has_seen_failure_ = true;
        std::copy_n(block_, data_->layout().bytes, inputs_.reserve(0));
        return {};
    }
    if (kind == Question::compare) {
        const auto outputs = question.get<std::vector<std::vector<std::byte>>>();
        std::vector<const std::byte*> starts;
        for (size_t index = 0; index < problem_.outputs().size(); ++index) {
            require(index < outputs.size() && std::ssize(outputs[index]) == problem_.output(index).dense_bytes(),
                    "the worker sent an output of another size");
            starts.push_back(outputs[index].data());
        }
        const std::vector<Comparison> comparisons = data_->compare(set, starts, allowance);
        has_compared_ = true;
        has_seen_failure_ |= std::ranges::any_of(comparisons, [](const Comparison& one) { return !one.wrong.empty(); });
        return Wire::of(comparisons);
    }
    const auto output = question.get<size_t>();
    require(output < problem_.outputs().size(), "the worker asks about an output that does not exist");
    if (kind == Question::strength) {
        return Wire::of(data_->strength(set, output, allowance));
    }
    const auto position = question.get<int64_t>();
    require(position >= 0 && position < problem_.output(output).count(), "the worker asks about no element");
    return Wire::of(data_->allowed_error(set, output, position, allowance));
}

}  // namespace aclbench
