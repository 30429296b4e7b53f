#include "session/machine_turns.h"

namespace aclbench {

MachineTurns::Turn::Turn(MachineTurns& turns) : turns_(turns) {
    std::unique_lock lock(turns_.mutex_);
    turns_.changed_.wait(lock, [&] { return turns_.wanting_whole_ == 0; });
    ++turns_.sharing_;
}

MachineTurns::Turn::~Turn() {
    const std::lock_guard lock(turns_.mutex_);
    if (hold_ == Hold::share) {
        --turns_.sharing_;
    } else if (hold_ == Hold::whole) {
        --turns_.wanting_whole_;
        turns_.taken_ = false;
    }
    turns_.changed_.notify_all();
}

void MachineTurns::Turn::take_whole_machine() {
    std::unique_lock lock(turns_.mutex_);
    --turns_.sharing_;
    ++turns_.wanting_whole_;
    turns_.changed_.wait(lock, [&] { return turns_.sharing_ == 0 && !turns_.taken_; });
    turns_.taken_ = true;
    hold_ = Hold::whole;
}

void MachineTurns::Turn::outwait_all() {
    std::unique_lock lock(turns_.mutex_);
    --turns_.sharing_;
    hold_ = Hold::nothing;
    turns_.changed_.notify_all();
    turns_.changed_.wait(lock, [&] { return turns_.sharing_ == 0 && turns_.wanting_whole_ == 0; });
}

}  // namespace aclbench
