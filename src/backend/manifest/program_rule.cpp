#include "backend/manifest/program_rule.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "base/text.h"
#include "yaml/scalars.h"
#include "yaml/text_file.h"

namespace aclbench::manifest {
namespace {

namespace fs = std::filesystem;

size_t skip_blanks_and_comments(const std::string& text, size_t at) {
    while ((at = text.find_first_not_of(" \t\r\n", at)) != std::string::npos) {
        if (text.compare(at, 2, "//") == 0) {
            at = text.find('\n', at);
        } else if (text.compare(at, 2, "/*") == 0) {
            at = std::min(text.find("*/", at + 2), text.size()) + 2;
        } else {
            break;
        }
    }
    return std::min(at, text.size());
}

/// Blanks the `R"(` and `)"` around a file that C++ includes as a string, in one piece or several. Lines stay put.
void drop_raw_string_wrapper(std::string& text) {
    for (size_t at = skip_blanks_and_comments(text, 0); text.compare(at, 2, "R\"") == 0;) {
        const size_t open = std::min(text.find('(', at), text.size());
        const std::string closer = ")" + text.substr(at + 2, open - at - 2) + "\"";
        const size_t close = text.find(closer, open);
        if (close == std::string::npos) {
            return;
        }
        std::fill(&text[at], &text[open + 1], ' ');
        const size_t end = close + closer.size() + (text[close + closer.size()] == ';' ? 1 : 0);
        std::fill(&text[close], &text[end], ' ');
        at = skip_blanks_and_comments(text, end);
    }
}

std::string kernel_text(const YamlNode& node, const fs::path& path) {
    std::string text;
    try {
        text = read_text_file(path);
    } catch (const InputError& error) {
        node.fail(error.what());
    }
    drop_raw_string_wrapper(text);
    return text;
}

std::string include_option(const fs::path& folder) {
    const std::string path = fs::absolute(folder / ".").lexically_normal();
    if (path.find_first_of(" \t\"") == std::string::npos) {
        return " -I " + path;
    }
    // PoCL finds nothing in such a folder however it is quoted, so the folder is held open and named through that.
    static std::map<std::string, int> held;
    if (!held.contains(path)) {
        held[path] = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return fmt::format(" -I /proc/self/fd/{}", held[path]);
}

/// Drivers split options at blanks and disagree about quotes, so other macros are defined in the text.
bool fits_an_option(const std::string& macro) {
    return std::ranges::all_of(macro, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("_=.+-").find(letter) != std::string_view::npos;
    });
}

std::function<std::string(const Scope&)> macro_of(const Expression& expression) {
    const char* suffix = expression.term().type == Type::real ? "f" : "";
    return [expression, suffix](const Scope& scope) { return expression.spelled(scope) + suffix; };
}

}  // namespace

void expect_identifier(const YamlNode& name) {
    const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    if (name.text.empty() || name.text.find_first_of("0123456789") == 0 || !std::ranges::all_of(name.text, is_letter)) {
        name.fail(
            fmt::format("{} is no name; write 'NAME: value', with letters, digits and '_' in the name", name.shown()));
    }
}

void ProgramRule::read(const YamlNode& owner, const Variables& variables) {
    if (const YamlNode* source = owner.find("source")) {
        read_source(*source);
    }
    if (const YamlNode* options = owner.find("options")) {
        for (const YamlNode& option : flat_items(*options)) {
            options_.emplace_back(option, variables);
        }
    }
    if (const YamlNode* defines = owner.find("defines")) {
        if (!defines->is(YamlNode::Kind::mapping)) {
            defines->fail(fmt::format("defines is a mapping such as {{N: 4}}, but this is {}", defines->shown()));
        }
        for (size_t index = 0; index < defines->keys.size(); ++index) {
            read_define(defines->keys[index], defines->items[index], variables);
        }
    }
}

void ProgramRule::read_source(const YamlNode& node) {
    ProgramSource source;
    for (const YamlNode& file : flat_items(node)) {
        const fs::path path = fs::path(folder_) / read_text(file, "source");
        source.name = path;
        std::erase_if(source.name, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; });
        source.text += fmt::format("#line 1 \"{}\"\n{}\n", source.name, kernel_text(file, path));
        const std::string include = include_option(path.has_parent_path() ? path.parent_path() : ".");
        source.options += (source.options + " ").find(include + " ") == std::string::npos ? include : "";
    }
    if (source.text.empty()) {
        node.fail("source lists no file");
    }
    source_ = std::make_shared<const ProgramSource>(std::move(source));
}

void ProgramRule::read_define(const YamlNode& name, const YamlNode& node, const Variables& variables) {
    YamlNode bare = name;  // A macro may have parameters.
    bare.text = name.text.substr(0, name.text.ends_with(')') ? name.text.find('(') : std::string::npos);
    expect_identifier(bare);
    Define define{name.text, Condition(node, variables), nullptr};
    if (node.is(YamlNode::Kind::mapping)) {
        node.expect_keys({"value", "int", "float", "text", "when"}, "a define");
        for (size_t index = 0; index < node.keys.size(); ++index) {
            const std::string& kind = node.keys[index].text;
            const YamlNode& value = node.items[index];
            if (define.value && kind != "when") {
                node.keys[index].fail(fmt::format("{} is given two values", name.text));
            }
            if (kind == "text") {
                define.value = [text = Template(value, variables)](const Scope& scope) { return text.expand(scope); };
            } else if (kind == "float") {
                define.value = [real = Expression(value, variables, Expression::Use::real)](const Scope& scope) {
                    return real_literal(real.real(scope)) + "f";
                };
            } else if (kind != "when") {
                define.value = macro_of(
                    Expression(value, variables, kind == "int" ? Expression::Use::integer : Expression::Use::anything));
            }
        }
    } else if (node.text.find("${") != std::string::npos) {
        define.value = [text = Template(node, variables)](const Scope& scope) { return text.expand(scope); };
    } else if (!node.is(YamlNode::Kind::null)) {
        define.value = macro_of(Expression(node, variables, Expression::Use::anything));
    }
    std::erase_if(defines_, [&](const Define& earlier) { return earlier.name == define.name; });
    defines_.push_back(std::move(define));
}

void ProgramRule::define_variable(const YamlNode& name, const Variables& variables) {
    read_define(name, name, variables);
}

std::string ProgramRule::options(const Scope& scope) const {
    std::string typed;
    for (const Template& option : options_) {
        typed += option.expand(scope) + " ";
    }
    std::istringstream words(typed);
    std::string options;
    for (std::string word; words >> word;) {
        if (word == "-I") {
            words >> std::quoted(word);
            options += include_option(fs::path(folder_) / word);
        } else {
            options += word.starts_with("-I") ? include_option(fs::path(folder_) / word.substr(2)) : " " + word;
        }
    }
    return options;
}

ProgramSource ProgramRule::build(const Scope& scope) const {
    ProgramSource program{source_->name, {}, options(scope)};
    // Left out where they serve nothing, since a folder's name would keep a copy of the kernel from compiler caches.
    if (source_->text.find("include") != std::string::npos || program.options.find("-include") != std::string::npos) {
        program.options.insert(0, source_->options);
    }
    for (const Define& define : defines_) {
        if (!define.when.holds(scope)) {
            continue;
        }
        std::string value = define.value ? define.value(scope) : "1";
        if (fits_an_option(define.name + value)) {
            program.options += fmt::format(" -D{}={}", define.name, value);
        } else {
            std::ranges::replace(value, '\n', ' ');
            program.text += fmt::format("#define {} {}\n", define.name, value);
        }
    }
    if (program.options.find(" -W") == std::string::npos) {
        program.options += " -w";  // PoCL prints a count of warnings for each build, and nobody sees the warnings.
    }
    program.options.erase(0, 1);
    program.text += source_->text;
    return program;
}

}  // namespace aclbench::manifest
