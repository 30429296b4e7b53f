#include "check/window_audit.h"

#include <algorithm>
#include <cstring>

#include <utility>
#include "check/strided.h"

namespace aclbench {
namespace {

constexpr size_t bytes_of_counters = 16;

/// Calls `visit(index)` for each byte in [begin, end) that differs, skipping equal halves at memcmp's speed.
template <class Visitor>
void for_each_change(const std::byte* now, const std::byte* before, int64_t begin, int64_t end, Visitor& visit) {
    if (std::memcmp(now + begin, before + begin, end - begin) == 0) {
        return;
    }
    if (end - begin > 32) {
        for_each_change(now, before, begin, (begin + end) / 2, visit);
        for_each_change(now, before, (begin + end) / 2, end, visit);
        return;
    }
    for (int64_t index = begin; index < end; ++index) {
        if (now[index] != before[index]) {
            visit(index);
        }
    }
}

/// Tells which windows write what in one output.
class OutputWatch {
public:
    virtual ~OutputWatch() = default;

    /// Moves all that differs from the staged output into a merged copy.
    virtual void take_writes(int32_t pass) = 0;
    /// Whether one element differs from the staged output. It is put back.
    virtual bool take_write(int64_t index) = 0;
    virtual void restore_merged() = 0;

    std::vector<int32_t> writers;
    /// The worst overlap that no liberty allows, and whether there was any.
    std::optional<Overlap> overlap;
    bool overlapped = false;
};

template <class Word>
class WordWatch final : public OutputWatch {
public:
    WordWatch(StagedTensor& output, const Liberties& liberties)
        : span_(output.desc().span),
          memory_(static_cast<Word*>(output.buffer().handle())),
          allows_equal_values_(liberties.overlapping_writes),
          copies_{scratch_memory(output.desc().buffer_bytes()), scratch_memory(output.desc().buffer_bytes())},
          staged_(reinterpret_cast<Word*>(copies_[0]->data())),
          merged_(reinterpret_cast<Word*>(copies_[1]->data())),
          may_share_(liberties.padding_write ? span_ : 0) {
        std::copy_n(memory_, span_, staged_);
        std::copy_n(memory_, span_, merged_);
        if (liberties.padding_write) {
            for_each_gap(output.desc(), [&](int64_t begin, int64_t end) {
                std::fill(may_share_.begin() + begin, may_share_.begin() + end, true);
            });
        }
    }

    void take_writes(int32_t pass) override {
        constexpr int64_t stretch = 16 * piece;
        for (int64_t first = 0; first < span_; first += stretch) {
            const int64_t last = std::min(first + stretch, span_);
            for (int64_t begin = is_untouched(first, last) ? last : first; begin < last; begin += piece) {
                take_piece(begin, std::min(begin + piece, last), pass);
            }
        }
    }

    bool take_write(int64_t index) override { return std::exchange(memory_[index], staged_[index]) != staged_[index]; }
    void restore_merged() override { std::copy_n(merged_, span_, memory_); }

private:
    static constexpr int64_t piece = 64;

    bool is_untouched(int64_t begin, int64_t end) const {
        return std::equal(memory_ + begin, memory_ + end, staged_ + begin);
    }

    void take_piece(int64_t begin, int64_t end, int32_t pass) {
        if (is_untouched(begin, end)) {
            return;
        }
        const bool is_first = std::equal(&merged_[begin], &merged_[end - 1] + 1, &staged_[begin]);
        for (int64_t index = begin; index < end && (!is_first || !writers.empty()); ++index) {
            if (memory_[index] != staged_[index]) {
                take_element(index, pass);
            }
        }
        if (is_first) {
            std::copy(memory_ + begin, memory_ + end, &merged_[begin]);
        }
        std::copy(&staged_[begin], &staged_[end - 1] + 1, memory_ + begin);
    }

    void take_element(int64_t index, int32_t pass) {
        if (merged_[index] != staged_[index] && (may_share_.empty() || !may_share_[index])) {
            const bool equal = merged_[index] == memory_[index];
            overlapped = true;
            // An overlap of different values is the worse one to report.
            if (equal ? !allows_equal_values_ && !overlap : !overlap || overlap->equal_values) {
                overlap = {.index = index, .equal_values = equal};
            }
        }
        merged_[index] = memory_[index];
        if (!writers.empty()) {
            writers[index] = pass;
        }
    }

    int64_t span_;
    Word* memory_;
    bool allows_equal_values_;
    std::array<std::unique_ptr<GuardedMemory>, 2> copies_;
    Word* staged_;
    Word* merged_;
    std::vector<bool> may_share_;
};

std::unique_ptr<OutputWatch> watch(StagedTensor& output, const Liberties& liberties) {
    switch (output.desc().item_bytes()) {
        case 1:
            return std::make_unique<WordWatch<uint8_t>>(output, liberties);
        case 2:
            return std::make_unique<WordWatch<uint16_t>>(output, liberties);
        case 4:
            return std::make_unique<WordWatch<uint32_t>>(output, liberties);
        default:
            return std::make_unique<WordWatch<uint64_t>>(output, liberties);
    }
}

/// Runs the windows again, and watches only the element that two of them wrote.
void name_windows(Overlap& overlap, OutputWatch& output, int64_t windows,
                  const std::function<void(int64_t)>& run_window) {
    int writers = 0;
    for (int64_t window = 0; window < windows && writers < 2; ++window) {
        run_window(window);
        if (output.take_write(overlap.index)) {
            (writers++ == 0 ? overlap.first_window : overlap.second_window) = window;
        }
    }
}

}  // namespace

WorkspaceAudit::WorkspaceAudit(const void* workspace, int64_t bytes)
    : workspace_(static_cast<const std::byte*>(workspace)),
      before_(workspace_, workspace_ + bytes),
      owners_(bytes, -1) {}

void WorkspaceAudit::after_window(int thread) {
    auto take_change = [&](int64_t byte) {
        before_[byte] = workspace_[byte];
        if (owners_[byte] < 0) {
            owners_[byte] = static_cast<int16_t>(thread);
        } else if (owners_[byte] != thread && shared_.size() <= bytes_of_counters) {
            shared_.insert(byte);
        }
    };
    if (!before_.empty()) {
        for_each_change(workspace_, before_.data(), 0, std::ssize(before_), take_change);
    }
}

std::optional<int64_t> WorkspaceAudit::shared_byte() const {
    return shared_.size() > bytes_of_counters ? std::optional(*shared_.begin()) : std::nullopt;
}

WindowAudit audit_windows(const std::vector<StagedTensor*>& outputs, int64_t windows, const Liberties& liberties,
                          const std::function<void(int64_t)>& run_window) {
    constexpr int64_t most_named_writers = 1 << 20;
    int64_t bytes = 0;
    for (const StagedTensor* output : outputs) {
        bytes += output->desc().buffer_bytes();
    }
    // Odd, so that windows a power of two apart are in different passes.
    const int64_t passes =
        std::min(windows, std::max<int64_t>(3, (int64_t{1} << 24) / std::max<int64_t>(bytes, 1) | 1));
    std::vector<std::unique_ptr<OutputWatch>> watches;
    for (StagedTensor* output : outputs) {
        const int64_t span = output->desc().span;
        watches.emplace_back(watch(*output, liberties))
            ->writers.assign(passes == windows && span <= most_named_writers ? span : 0, -1);
    }
    for (int32_t pass = 0; pass < passes; ++pass) {
        for (int64_t window = pass; window < windows; window += passes) {
            run_window(window);
        }
        for (const auto& output : watches) {
            output->take_writes(pass);
        }
    }

    WindowAudit audit;
    for (size_t index = 0; index < watches.size(); ++index) {
        audit.writers.push_back(std::move(watches[index]->writers));
        if (!audit.overlap && (audit.overlap = watches[index]->overlap)) {
            audit.overlap->output = index;
            name_windows(*audit.overlap, *watches[index], windows, run_window);
        }
    }
    if (!audit.overlap && std::ranges::any_of(watches, [](const auto& output) { return output->overlapped; })) {
        // In place, a window may read what another has stored, which only shows if they see each other's writes.
        for (int64_t window = 0; window < windows; ++window) {
            run_window(window);
        }
    } else {
        std::ranges::for_each(watches, &OutputWatch::restore_merged);
    }
    return audit;
}

}  // namespace aclbench
