#include "check/window_audit.h"

#include <algorithm>
#include <cstring>

#include "check/strided.h"

namespace aclbench {
namespace {

constexpr size_t bytes_of_counters = 16;

/// Calls `visit(index)` for each element in [begin, end) that differs, skipping equal halves at memcmp's speed.
template <class Word, class Visitor>
void for_each_change(const std::byte* now, const std::byte* before, int64_t begin, int64_t end, Visitor& visit) {
    constexpr int64_t item = sizeof(Word);
    if (std::memcmp(now + begin * item, before + begin * item, (end - begin) * item) == 0) {
        return;
    }
    if (end - begin > 32) {
        for_each_change<Word>(now, before, begin, (begin + end) / 2, visit);
        for_each_change<Word>(now, before, (begin + end) / 2, end, visit);
        return;
    }
    for (int64_t index = begin; index < end; ++index) {
        if (std::memcmp(now + index * item, before + index * item, item) != 0) {
            visit(index);
        }
    }
}

template <class Word>
WindowAudit audit_windows_of(StagedTensor& output, int64_t windows, const Liberties& liberties,
                             const std::function<void(int64_t)>& run_window) {
    constexpr int64_t item = sizeof(Word);
    const TensorDesc& tensor = output.desc();
    auto* memory = static_cast<std::byte*>(output.buffer().handle());
    const std::vector<std::byte> staged(memory, memory + tensor.buffer_bytes());
    std::vector<std::byte> merged = staged;
    std::vector<bool> may_share(liberties.padding_write ? tensor.span : 0);
    if (liberties.padding_write) {
        for_each_gap(tensor, [&](int64_t begin, int64_t end) {
            std::fill(may_share.begin() + begin, may_share.begin() + end, true);
        });
    }

    WindowAudit audit{std::vector<int32_t>(tensor.span, -1), {}};
    for (int32_t window = 0; window < windows; ++window) {
        run_window(window);
        auto take_write = [&](int64_t index) {
            if (audit.writers[index] >= 0 && !audit.overlap && (may_share.empty() || !may_share[index])) {
                audit.overlap = {index, audit.writers[index], window};
            }
            audit.writers[index] = window;
            std::memcpy(merged.data() + index * item, memory + index * item, item);
            std::memcpy(memory + index * item, staged.data() + index * item, item);
        };
        constexpr int64_t piece = 1024;
        for (int64_t begin = 0; begin < tensor.span; begin += piece) {
            for_each_change<Word>(memory, staged.data(), begin, std::min(begin + piece, tensor.span), take_write);
        }
    }
    std::copy(merged.begin(), merged.end(), memory);
    return audit;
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
        for_each_change<uint8_t>(workspace_, before_.data(), 0, std::ssize(before_), take_change);
    }
}

std::optional<int64_t> WorkspaceAudit::shared_byte() const {
    return shared_.size() > bytes_of_counters ? std::optional(*shared_.begin()) : std::nullopt;
}

WindowAudit audit_windows(StagedTensor& output, int64_t windows, const Liberties& liberties,
                          const std::function<void(int64_t)>& run_window) {
    switch (output.desc().item_bytes()) {
        case 1:
            return audit_windows_of<uint8_t>(output, windows, liberties, run_window);
        case 2:
            return audit_windows_of<uint16_t>(output, windows, liberties, run_window);
        case 4:
            return audit_windows_of<uint32_t>(output, windows, liberties, run_window);
        default:
            return audit_windows_of<uint64_t>(output, windows, liberties, run_window);
    }
}

}  // namespace aclbench
