#include <cstdint>

namespace hwy::platform {

/// Takes the place of Highway's function of this name, with which its library measures a timer whenever it is loaded.
/// That is most of the time that a worker needs to start, and aclbench does not use that timer.
uint64_t TimerResolution() {  // NOLINT(readability-identifier-naming)
    return 1;
}

}  // namespace hwy::platform
