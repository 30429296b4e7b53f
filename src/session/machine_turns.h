#pragma once

#include <condition_variable>
#include <mutex>

namespace aclbench {

/// Lets runners check side by side, and gives the whole machine to one that times.
class MachineTurns {
public:
    /// Held while a runner works on one case. It starts as a shared lock, once no runner is timing or waiting to time.
    class Turn {
    public:
        explicit Turn(MachineTurns& turns);
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn();

        /// Waits until no other runner works, and keeps them out for the rest of the turn.
        void take_whole_machine();
        /// Waits until every other turn has ended, or waits here too.
        void outwait_all();

    private:
        MachineTurns& turns_;
        enum class Hold { share, whole, nothing } hold_ = Hold::share;
    };

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    int sharing_ = 0;
    /// Including the one that has it.
    int wanting_whole_ = 0;
    bool taken_ = false;
};

}  // namespace aclbench
