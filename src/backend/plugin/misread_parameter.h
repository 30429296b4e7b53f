#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <set>
#include <string>

struct aclbench_problem;

namespace aclbench {

/// The first parameter that a plugin asked for in vain. It is plain data, so that it can lie in shared memory and
/// outlive the crash that a wrong 0 may cause.
struct MisreadParameter {
    /// No operator has that name, or its value is of another kind. Otherwise it is another operator's parameter, which
    /// code that serves several may read as 0 on purpose.
    bool is_fault;
    /// Empty if there is none.
    std::array<char, 1024> message;
};

/// From now on this process's plugins are watched. `all_names` gives the parameters of every operator.
void watch_parameters(MisreadParameter& note, std::function<std::set<std::string, std::less<>>()> all_names);

/// See aclbench_problem::misread.
void note_misread_parameter(const aclbench_problem* problem, const char* name, int32_t kind);

}  // namespace aclbench
