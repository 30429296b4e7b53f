#include <fmt/core.h>

#include <utility>

#include "report/document.h"
#include "report/escape.h"

namespace aclbench {
namespace {

std::string markdown_phrase(const Phrase& phrase) {
    const std::string text = markdown_text(phrase.text);
    const bool bold = (phrase.tone == Tone::strong || phrase.tone == Tone::bad) && !text.empty();
    return bold ? "**" + text + "**" : text;
}

/// At the start of a line, a quote, a list or an indented block could open as well.
std::string markdown_line(const Phrase& phrase) {
    std::string line = markdown_phrase(phrase);
    line.erase(0, line.find_first_not_of(' '));
    const size_t mark = line.find_first_not_of("0123456789");
    const std::string_view openers = mark == 0 ? "-+>=" : ".)";
    if (mark != std::string::npos && openers.find(line[mark]) != std::string_view::npos) {
        line.insert(mark, "\\");
    }
    return line;
}

std::string markdown_block(const Heading& heading) {
    return heading.is_folded ? "<details><summary>" + xml_text(heading.text) + "</summary>\n"
                             : "### " + markdown_text(heading.text) + '\n';
}

std::string markdown_block(const Phrase& line) {
    return markdown_line(line) + '\n';
}

std::string markdown_block(const Finding& finding) {
    std::string text =
        markdown_phrase({finding.badge.text, Tone::strong}) + ' ' + markdown_text(finding.headline) + '\n';
    for (const std::string& line : finding.lines) {
        text += "- " + markdown_line({line}) + '\n';
    }
    if (!finding.rerun.empty()) {
        std::string fence = "```";
        while (finding.rerun.find(fence) != std::string::npos) {
            fence += fence;
        }
        text += fmt::format("\n{0}sh\n{1}\n{0}\n", fence, visible_text(finding.rerun));
    }
    return text;
}

std::string markdown_block(const Table& table) {
    const std::vector<size_t> shown = shown_columns(table);
    std::string text = "|";
    std::string rule = "|";
    std::string group;
    for (const size_t index : shown) {
        const Table::Column& column = table.columns[index];
        const bool opens_group = !column.group.empty() && column.group != group;
        text += ' ' + markdown_text(opens_group ? column.group + ": " + column.header : column.header) + " |";
        rule += column.align == Table::Align::left ? "---|" : "--:|";
        group = column.group;
    }
    text += '\n' + rule + '\n';
    for (const std::vector<Phrase>& row : table.rows) {
        text += '|';
        for (const size_t index : shown) {
            text += ' ' + markdown_phrase(row[index]) + " |";
        }
        text += '\n';
    }
    return text;
}

}  // namespace

std::string render_markdown(const Document& document) {
    std::string text;
    const char* end_of_section = "";
    for (const Block& block : document) {
        if (const auto* heading = std::get_if<Heading>(&block)) {
            text += std::exchange(end_of_section, heading->is_folded ? "\n</details>\n" : "");
        }
        text += text.empty() ? "" : "\n";
        text += std::visit([](const auto& part) { return markdown_block(part); }, block);
    }
    return text + end_of_section;
}

}  // namespace aclbench
