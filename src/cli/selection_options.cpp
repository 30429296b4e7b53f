#include "cli/selection_options.h"

namespace aclbench {

void SelectionOptions::declare(Command& command) {
    command.heading("Cases");
    command.texts("sweep", "FILE", sweeps.files, "YAML files that list the cases");
    command.texts("--case", "YAML", sweeps.cases,
                  "A sweep on the command line, such as '{op: softmax, shape: [4, 1..9]}'. Repeatable");
    command.texts("--set", "KEY=YAML", sweeps.overrides,
                  "Override a key in every case that has it, such as dtype=f16. Repeatable");
    command.text("--filter", "REGEX", sweeps.filter,
                 "Keep only the cases that match, by name or as `list` prints them");
    command.text("--shard", "I/N", sweeps.shard, "Split the cases into N parts, and take part I (from 1 to N)");
    command.integer("--seed", 0, INT64_MAX, seed, "The seed of the data and of random padding (default: 0)");
}

SweepSelection SelectionOptions::selection() const {
    SweepSelection seeded = sweeps;
    seeded.seed = static_cast<uint64_t>(seed);
    return seeded;
}

}  // namespace aclbench
