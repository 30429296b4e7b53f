#pragma once

#include "cli/command.h"
#include "sweep/case_stream.h"

namespace aclbench {

/// The arguments that pick cases, shared by every command that reads sweeps.
struct SelectionOptions {
    SweepSelection sweeps;
    int64_t seed = 0;

    void declare(Command& command);
    SweepSelection selection() const;
};

}  // namespace aclbench
