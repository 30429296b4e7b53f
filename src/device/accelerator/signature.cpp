#include "device/accelerator/signature.h"

#include <array>

#include "base/text.h"

namespace aclbench {
namespace {

using ParameterKind = KernelParameter::Kind;

ParameterKind kind_of_argument(const Argument& argument) {
    if (std::holds_alternative<ValueArgument>(argument)) {
        return ParameterKind::value;
    }
    if (std::holds_alternative<LocalArgument>(argument)) {
        return ParameterKind::local;
    }
    return std::holds_alternative<ImageArgument>(argument) ? ParameterKind::image : ParameterKind::buffer;
}

const char* kind_phrase(ParameterKind kind) {
    constexpr std::array phrases{"unknown", "a buffer", "local memory", "an image", "a value"};
    return phrases[static_cast<size_t>(kind)];
}

}  // namespace

void check_signature(const Launch& launch, size_t launch_index, std::span<const KernelParameter> parameters,
                     const std::function<bool(size_t, const ValueArgument&)>& takes_value) {
    if (launch.arguments.size() != parameters.size()) {
        std::vector<std::string> names;
        names.reserve(parameters.size());
        for (const KernelParameter& parameter : parameters) {
            names.push_back(parameter.declaration());
        }
        throw SignatureError(
            fmt::format("{}({}) takes {}, but is given {}", launch.entry, join(names),
                        plural(static_cast<int64_t>(names.size()), "argument"), launch.arguments.size()),
            launch_index, SignatureError::Part::arguments);
    }
    for (size_t index = 0; index < launch.arguments.size(); ++index) {
        const KernelParameter& parameter = parameters[index];
        const auto mismatch = [&](const std::string& how) {
            return SignatureError(
                fmt::format("argument {} of {}, '{}', {}", index + 1, launch.entry, parameter.declaration(), how),
                launch_index, SignatureError::Part::one_argument, index);
        };
        const ParameterKind given = kind_of_argument(launch.arguments[index]);
        if (parameter.kind != ParameterKind::unknown && parameter.kind != given) {
            throw mismatch(fmt::format("takes {}, but is given {}", kind_phrase(parameter.kind), kind_phrase(given)));
        }
        if (parameter.type == "sampler_t") {
            throw mismatch("cannot be passed; declare the sampler as a constant in the source");
        }
        const auto* value = std::get_if<ValueArgument>(&launch.arguments[index]);
        if (value != nullptr && !takes_value(index, *value)) {
            throw mismatch("does not take a value of " + plural(std::ssize(value->bytes), "byte"));
        }
    }
}

SignatureError missing_entry(const Launch& launch, size_t launch_index, const std::vector<std::string>& entries) {
    return {fmt::format("{} has no kernel '{}'; {}", launch.program.name, launch.entry,
                        entries.empty() ? "it defines none" : suggestion(launch.entry, entries)),
            launch_index, SignatureError::Part::entry};
}

}  // namespace aclbench
