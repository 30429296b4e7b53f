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

template <class Word>
class OutputAudit {
public:
    OutputAudit(StagedTensor& output, int64_t windows, const Liberties& liberties,
                const std::function<void(int64_t)>& run_window)
        : span_(output.desc().span),
          memory_(static_cast<Word*>(output.buffer().handle())),
          windows_(windows),
          run_window_(run_window),
          allows_equal_values_(liberties.overlapping_writes),
          staged_(memory_, memory_ + span_),
          merged_(staged_),
          may_share_(liberties.padding_write ? span_ : 0) {
        if (liberties.padding_write) {
            for_each_gap(output.desc(), [&](int64_t begin, int64_t end) {
                std::fill(may_share_.begin() + begin, may_share_.begin() + end, true);
            });
        }
    }

    WindowAudit run() && {
        // Odd, so that windows a power of two apart are in different passes.
        const int64_t affordable = std::max<int64_t>(3, (int64_t{1} << 24) / (span_ * int64_t{sizeof(Word)}) | 1);
        const int64_t passes = std::min(windows_, affordable);
        audit_.writers.assign(passes == windows_ && span_ <= most_named_writers ? span_ : 0, -1);
        for (int64_t pass = 0; pass < passes; ++pass) {
            for (int64_t window = pass; window < windows_; window += passes) {
                run_window_(window);
            }
            take_writes(static_cast<int32_t>(pass));
        }
        if (audit_.overlap) {
            name_windows(*audit_.overlap);
        }
        if (overlapped_ && !audit_.overlap) {
            // In place, a window may read what another has stored, which only shows if they see each other's writes.
            for (int64_t window = 0; window < windows_; ++window) {
                run_window_(window);
            }
        } else {
            std::copy(merged_.begin(), merged_.end(), memory_);
        }
        return std::move(audit_);
    }

private:
    static constexpr int64_t most_named_writers = 1 << 20;
    static constexpr int64_t piece = 64;

    /// Moves all that differs from the staged output into the merged one.
    void take_writes(int32_t pass) {
        constexpr int64_t stretch = 16 * piece;
        for (int64_t first = 0; first < span_; first += stretch) {
            const int64_t last = std::min(first + stretch, span_);
            for (int64_t begin = is_untouched(first, last) ? last : first; begin < last; begin += piece) {
                take_piece(begin, std::min(begin + piece, last), pass);
            }
        }
    }

    bool is_untouched(int64_t begin, int64_t end) const {
        return std::equal(memory_ + begin, memory_ + end, staged_.begin() + begin);
    }

    void take_piece(int64_t begin, int64_t end, int32_t pass) {
        if (is_untouched(begin, end)) {
            return;
        }
        const bool is_first = std::equal(&merged_[begin], &merged_[end - 1] + 1, &staged_[begin]);
        for (int64_t index = begin; index < end && (!is_first || !audit_.writers.empty()); ++index) {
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
            overlapped_ = true;
            // An overlap of different values is the worse one to report.
            if (equal ? !allows_equal_values_ && !audit_.overlap : !audit_.overlap || audit_.overlap->equal_values) {
                audit_.overlap = {.index = index, .equal_values = equal};
            }
        }
        merged_[index] = memory_[index];
        if (!audit_.writers.empty()) {
            audit_.writers[index] = pass;
        }
    }

    /// Runs the windows again, and watches only the element that two of them wrote.
    void name_windows(Overlap& overlap) {
        int writers = 0;
        for (int64_t window = 0; window < windows_ && writers < 2; ++window) {
            run_window_(window);
            if (std::exchange(memory_[overlap.index], staged_[overlap.index]) != staged_[overlap.index]) {
                (writers++ == 0 ? overlap.first_window : overlap.second_window) = window;
            }
        }
    }

    int64_t span_;
    Word* memory_;
    int64_t windows_;
    const std::function<void(int64_t)>& run_window_;
    bool allows_equal_values_;
    std::vector<Word> staged_;
    std::vector<Word> merged_;
    std::vector<bool> may_share_;
    bool overlapped_ = false;
    WindowAudit audit_;
};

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

WindowAudit audit_windows(StagedTensor& output, int64_t windows, const Liberties& liberties,
                          const std::function<void(int64_t)>& run_window) {
    switch (output.desc().item_bytes()) {
        case 1:
            return OutputAudit<uint8_t>(output, windows, liberties, run_window).run();
        case 2:
            return OutputAudit<uint16_t>(output, windows, liberties, run_window).run();
        case 4:
            return OutputAudit<uint32_t>(output, windows, liberties, run_window).run();
        default:
            return OutputAudit<uint64_t>(output, windows, liberties, run_window).run();
    }
}

}  // namespace aclbench
