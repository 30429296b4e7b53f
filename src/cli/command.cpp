#include "cli/command.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>
#include <sstream>

#include "base/console.h"
#include "base/status.h"
#include "base/text.h"

namespace aclbench {
namespace {

std::vector<std::string> typed_words;

double parse_quantity(const std::string& option, const std::string& typed, const std::map<std::string, double>& units,
                      const std::string& example) {
    char* rest = nullptr;
    const double number = std::strtod(typed.c_str(), &rest);
    const auto unit = units.find(lowercase(CLI::detail::trim_copy(rest)));
    if (rest == typed.c_str() || unit == units.end() || !std::isfinite(number) || number <= 0) {
        throw CLI::ValidationError(option, fmt::format("'{}' is not a positive value such as {}", typed, example));
    }
    return number * unit->second;
}

/// Older releases of CLI11 do not break the lines of `--help`. This keeps them within 100 columns.
std::string wrapped(std::string help) {
    constexpr size_t width = 64;
    for (size_t start = 0; help.size() - start > width;) {
        const size_t space = help.rfind(' ', start + width);
        if (space == std::string::npos || space < start) {
            break;
        }
        help[space] = '\n';
        start = space + 1;
    }
    return help;
}

/// What to type in place of the first argument that the command line has no use for.
std::string advice_on_extras(CLI::App& program) {
    const std::vector<std::string> extras = program.remaining(true);
    const std::vector<CLI::App*> chosen = program.get_subcommands();
    std::vector<std::string> known{"--help"};
    if (chosen.empty()) {
        for (const CLI::App* command :
             program.get_subcommands([](CLI::App* one) { return !one->get_group().empty(); })) {
            known.push_back(command->get_name());
        }
    } else {
        for (const CLI::Option* option : chosen.front()->get_options()) {
            for (const std::string& name : option->get_lnames()) {
                known.push_back("--" + name);
            }
        }
    }
    const std::string nearest =
        extras.empty() ? "" : suggestion(extras.front().substr(0, extras.front().find('=')), known);
    if (!nearest.ends_with('?') && !chosen.empty() && !extras.empty() && extras.front().starts_with("--")) {
        return fmt::format("`aclbench {} --help` lists this command's options.", chosen.front()->get_name());
    }
    return nearest.ends_with('?') ? "D" + nearest.substr(1)
                                  : "A sweep goes after `run`, and a kernel after --backend. --help has examples.";
}

/// Output that was lost is an error, unless its reader chose to leave, as `head` does.
int status_after_printing(int status) {
    std::fflush(stdout);
    const int error = standard_output_error();
    if (error == 0 || error == EPIPE || status > 128) {
        return status;
    }
    fmt::print(stderr, "aclbench: cannot write to standard output: {}\n", std::strerror(error));
    return exit_bad_input;
}

}  // namespace

Command::Command(CLI::App& program, const std::string& name, const std::string& summary,
                 const std::vector<std::string>& examples)
    : app_(program.add_subcommand(name, wrapped(summary))) {
    app_->footer("Examples:\n  " + join(examples, "\n  "));
}

void Command::heading(const std::string& title) {
    app_->option_defaults()->group(title);
}

void Command::flag(const std::string& name, bool& target, const std::string& help) {
    app_->add_flag(name, target, wrapped(help));
}

void Command::text(const std::string& name, const std::string& placeholder, std::string& target,
                   const std::string& help) {
    app_->add_option(name, target, wrapped(help))->type_name(placeholder);
}

void Command::texts(const std::string& name, const std::string& placeholder, std::vector<std::string>& target,
                    const std::string& help) {
    CLI::Option* option = app_->add_option(name, target, wrapped(help))->type_name(placeholder);
    if (name.starts_with('-')) {
        option->allow_extra_args(false);
    }
}

void Command::choice(const std::string& name, const std::vector<std::string>& choices, std::string& target,
                     const std::string& help) {
    const auto store = [name, choices, &target](const std::string& typed) {
        target = lowercase(typed);
        if (std::find(choices.begin(), choices.end(), target) == choices.end()) {
            throw CLI::ValidationError(name, fmt::format("'{}' is unknown; {}", typed, suggestion(typed, choices)));
        }
    };
    app_->add_option_function<std::string>(name, store, wrapped(help))->type_name(join(choices, "|"));
}

void Command::integer(const std::string& name, int64_t low, int64_t high, int64_t& target, const std::string& help) {
    // Not CLI11's own conversion, which reads 010 as eight.
    const auto store = [name, low, high, &target](const std::string& typed) {
        const auto [end, error] = std::from_chars(typed.data(), typed.data() + typed.size(), target);
        if (error != std::errc{} || end != typed.data() + typed.size() || target < low || target > high) {
            throw CLI::ValidationError(name, fmt::format("'{}' is not a whole number from {} to {}", typed, low, high));
        }
    };
    app_->add_option_function<std::string>(name, store, wrapped(help))->type_name("N");
}

void Command::seconds(const std::string& name, double& target, const std::string& help) {
    const auto store = [name, &target](const std::string& typed) {
        target = parse_quantity(name, typed, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}},
                                "30s, 500ms or 2m");
    };
    app_->add_option_function<std::string>(name, store, wrapped(help))->type_name("TIME");
}

void Command::percentage(const std::string& name, double& target, const std::string& help) {
    const auto store = [name, &target](const std::string& typed) {
        target = parse_quantity(name, typed, {{"", 0.01}, {"%", 0.01}}, "5%");
        if (typed.find('%') == std::string::npos && target < 0.01) {
            throw CLI::ValidationError(name, fmt::format("'{}' could be a share or a percentage; add a % sign", typed));
        }
    };
    app_->add_option_function<std::string>(name, store, wrapped(help))->type_name("PERCENT");
}

void Command::required(const std::string& name) {
    app_->get_option(name)->required();
}

void Command::hide() {
    app_->group("");
}

void Command::on_run(std::function<int()> action) {
    app_->callback([action = std::move(action)] { throw CLI::RuntimeError(action()); });
}

const std::vector<std::string>& command_words() {
    return typed_words;
}

int run_program(int argc, char** argv, void (*declare)(CLI::App&)) {
    typed_words.assign(argv, argv + argc);
    CLI::App program("Finds bugs in tensor kernels, and times the kernels that are right.", "aclbench");
    program.set_version_flag("--version", "aclbench " ACLBENCH_VERSION);
    program.footer(R"(Examples:
  aclbench run --case '{op: matmul, m: 64, n: 64, k: 64}'
  aclbench new opencl --op softmax mine
  aclbench hunt --backend mine/kernel.yaml

Exit status:
  0  OK
  1  A case failed, or a gate found a slowdown
  2  Bad arguments or input, or the results could not be written
  3  Nothing ran, a backend cannot be used, or a gate could not decide

`aclbench COMMAND --help` lists a command's options. The manual starts at README.md,
in the checkout or in share/doc/aclbench.)");
    program.require_subcommand(0, 1);
    declare(program);
    try {
        program.parse(argc, argv);
        fmt::print(stderr, "{}", program.help());
    } catch (const CLI::RuntimeError& ended) {
        return status_after_printing(ended.get_exit_code());
    } catch (const CLI::ExtrasError& error) {
        print_message(fmt::format("{}\n{}", error.what(), advice_on_extras(program)));
    } catch (const CLI::ParseError& error) {
        // CLI11 would print to std::cout and std::cerr, which protect_standard_streams does not cover.
        std::ostringstream text;
        const bool asked_for = program.exit(error, text, text) == 0;
        fmt::print(asked_for ? stdout : stderr, "{}", text.str());
        return status_after_printing(asked_for ? exit_ok : exit_bad_input);
    } catch (const std::exception& error) {
        print_message(error.what());
    }
    return exit_bad_input;
}

}  // namespace aclbench
