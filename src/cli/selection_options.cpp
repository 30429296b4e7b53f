#include "cli/selection_options.h"

namespace aclbench {

void SelectionOptions::declare(Command& command) {
    command.texts("sweep", "FILE", sweeps.files, "Sweep files");
    command.texts("--case", "YAML", sweeps.cases, "A sweep written in place; repeatable");
    command.texts("--set", "KEY=YAML", sweeps.overrides, "Override a key in every sweep whose operator has it");
    command.text("--filter", "REGEX", sweeps.filter, "Keep the cases whose line or name matches");
    command.text("--shard", "I/N", sweeps.shard, "Take shard I of N, counted from 1");
    command.integer("--seed", 0, INT64_MAX, seed, "Seeds data and random padding (default 0)");
}

SweepSelection SelectionOptions::selection() const {
    SweepSelection seeded = sweeps;
    seeded.seed = static_cast<uint64_t>(seed);
    return seeded;
}

}  // namespace aclbench
