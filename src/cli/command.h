#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "report/conclusion.h"

namespace CLI {
class App;
}

namespace aclbench {

/// One subcommand's declaration. CLI11 takes longer to compile than any command does, so only command.cpp includes it.
/// A name without dashes is positional. Targets must live as long as the action.
class Command {
public:
    Command(CLI::App& program, const std::string& name, const std::string& summary,
            const std::vector<std::string>& examples);

    /// `--help` lists the options that follow under this heading.
    void heading(const std::string& title);

    void flag(const std::string& name, bool& target, const std::string& help);
    void text(const std::string& name, const std::string& placeholder, std::string& target, const std::string& help);
    /// Repeatable, with one value each time.
    void texts(const std::string& name, const std::string& placeholder, std::vector<std::string>& target,
               const std::string& help);
    void choice(const std::string& name, const std::vector<std::string>& choices, std::string& target,
                const std::string& help);
    void integer(const std::string& name, int64_t low, int64_t high, int64_t& target, const std::string& help);
    /// "30", "30s", "500ms", "2m" or "1h".
    void seconds(const std::string& name, double& target, const std::string& help);
    /// "5%" or "5", stored as 0.05.
    void percentage(const std::string& name, double& target, const std::string& help);
    void required(const std::string& name);
    void hide();

    /// The action returns the exit status. An InputError from it is printed, and gives 2.
    void on_run(std::function<int()> action);

private:
    CLI::App* app_;
};

/// The command line as it was typed.
const std::vector<std::string>& command_words();

/// Parses the command line, with the subcommands that `declare` adds, and runs the one chosen.
int run_program(int argc, char** argv, void (*declare)(CLI::App&));

}  // namespace aclbench
