#pragma once

#include <cstdio>
#include <string_view>

namespace aclbench {

/// Makes `stdout` and `stderr` safe for any text and any reader. Call it first, and not in a worker.
///
/// All that is printed through them then has its control characters spelled out, newlines aside. Printing no longer
/// fails or raises SIGPIPE, so work goes on and its files are written. A standard descriptor that was closed is opened
/// on /dev/null, so that no file can get its number.
void protect_standard_streams();

/// Prints the program's own colours and cursor movements as they are. `stream` is `stdout` or `stderr`.
void print_with_terminal_codes(std::FILE* stream, std::string_view text);

/// Prints "aclbench: MESSAGE" to standard error. Further lines are indented, so that a name with a newline in it cannot
/// pass for a line of the program's own.
void print_message(std::string_view message);

/// The `errno` of the first write to standard output that failed, or 0. EPIPE means that the reader has left.
int standard_output_error();

}  // namespace aclbench
