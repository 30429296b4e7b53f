#include "cli/command.h"
#include "ops/catalogue.h"
#include "worker/worker.h"

namespace aclbench {

void add_worker_command(CLI::App& program) {
    Command command(program, "worker", "Run kernels for a supervisor", {});
    command.hide();
    command.on_run([]() -> int { serve_supervisor(built_in_catalogue()); });
}

}  // namespace aclbench
