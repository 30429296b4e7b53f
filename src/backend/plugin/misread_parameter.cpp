#include "backend/plugin/misread_parameter.h"

#include <fmt/core.h>

#include <mutex>

#include "aclbench/plugin.h"
#include "base/spelling.h"
#include "base/text.h"

namespace aclbench {
namespace {

MisreadParameter* misread_note = nullptr;
std::function<std::set<std::string, std::less<>>()> list_all_parameters;

const char* parameter_kind(int32_t kind) {
    return kind == ACLBENCH_PARAM_TEXT ? "text" : kind == ACLBENCH_PARAM_REAL ? "a real number" : "a whole number";
}

const char* parameter_reader(int32_t kind) {
    return kind == ACLBENCH_PARAM_TEXT   ? "aclbench_text"
           : kind == ACLBENCH_PARAM_REAL ? "aclbench_real"
                                         : "aclbench_int";
}

/// A loop up to ACLBENCH_MAX_RANK reads past the last member of a family such as `perm0`.
std::string first_of_family(std::string_view name) {
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    return std::string(name.substr(0, digits)) + (digits < name.size() ? "0" : "");
}

std::string describe_misreading(const aclbench_problem* problem, const char* name, int32_t kind) {
    std::vector<std::string> names;
    names.reserve(problem->param_count);
    for (int32_t index = 0; index < problem->param_count; ++index) {
        names.emplace_back(problem->params[index]->name);
    }
    const std::string others = fmt::format("the parameters of {} are {}", problem->op, join(names));
    if (const aclbench_param* param = aclbench_find_param(problem, name)) {
        return fmt::format("the plugin asks for the parameter '{}' as {}, but it is {}: read it with {}; {}", name,
                           parameter_kind(kind), parameter_kind(param->kind), parameter_reader(param->kind), others);
    }
    const std::string* nearest = nearest_word(name, names);
    return fmt::format("the plugin asks for the parameter '{:.64}', which {} does not have{}; {}", name, problem->op,
                       nearest != nullptr ? fmt::format(" (did you mean '{}'?)", *nearest) : "", others);
}

}  // namespace

void watch_parameters(MisreadParameter& note, std::function<std::set<std::string, std::less<>>()> all_names) {
    misread_note = &note;
    list_all_parameters = std::move(all_names);
}

void note_misread_parameter(const aclbench_problem* problem, const char* name, int32_t kind) {
    if (misread_note == nullptr) {
        return;
    }
    static const std::set<std::string, std::less<>> all_names = list_all_parameters();
    const std::string first = first_of_family(name);
    const bool exists = aclbench_find_param(problem, name) != nullptr;
    if (!exists && aclbench_find_param(problem, first.c_str()) != nullptr) {
        return;
    }
    const bool is_fault = exists || !all_names.contains(first);
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (misread_note->message[0] == '\0' || (is_fault && !misread_note->is_fault)) {
        *misread_note = {is_fault, {}};
        describe_misreading(problem, name, kind).copy(misread_note->message.data(), misread_note->message.size() - 1);
    }
}

}  // namespace aclbench
