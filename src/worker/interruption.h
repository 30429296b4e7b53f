#pragma once

namespace aclbench {

/// Thrown where work stops after Ctrl-C or SIGTERM. It is no std::exception, so that nothing mistakes it for a failure.
struct Interrupted {};

/// From now on the first such signal asks work to stop, and a second ends the program.
void stop_gently_on_signals();

/// 0 until one has come.
int stop_signal();

}  // namespace aclbench
