#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/console.h"
#include "base/text.h"
#include "report/document.h"
#include "report/escape.h"

namespace aclbench {
namespace {

/// In a terminal's columns. fmt pads by that measure, so the padding that it adds gives the width away.
size_t display_width(const std::string& text) {
    const size_t padded = 2 * text.size() + 1;
    return padded - (fmt::format("{:{}}", text, padded).size() - text.size());
}

class TerminalRenderer {
public:
    TerminalRenderer(bool colour, size_t width) : colour_(colour), width_(width) {}

    std::string take() { return std::move(output_); }

    void operator()(const Heading& heading) {
        leave_blank_line();
        output_ += painted({heading.text, Tone::strong}) + '\n';
    }

    void operator()(const Phrase& line) { output_ += painted(line) + '\n'; }

    void operator()(const Finding& finding) {
        output_ += painted(finding.badge) + ' ' + visible_text(finding.headline) + '\n';
        for (const std::string& line : finding.lines) {
            output_ += "  " + visible_text(line) + '\n';
        }
        if (!finding.rerun.empty()) {
            output_ += "  rerun: " + visible_text(finding.rerun) + '\n';
        }
    }

    void operator()(const Table& table) {
        int most_spare = 0;
        for (const Table::Column& column : table.columns) {
            most_spare = std::max(most_spare, column.spare);
        }
        std::vector<Span> spans = measure(table, most_spare);
        while (most_spare > 0 && total_width(spans) > width_) {
            spans = measure(table, --most_spare);
        }
        std::string groups;
        std::vector<Phrase> headers;
        for (const Span& span : spans) {
            // A rule shows which columns the name stands for.
            const size_t rest = span.width() - display_width(visible_text(span.group));
            const bool ruled = !span.group.empty() && rest > 1;
            groups += painted({span.group, Tone::strong}) +
                      (ruled ? ' ' + painted({std::string(rest - 1, '-'), Tone::faint}) : std::string(rest, ' ')) +
                      group_gap;
        }
        headers.reserve(table.columns.size());
        for (const Table::Column& column : table.columns) {
            headers.push_back({column.header, Tone::faint});
        }
        if (std::any_of(spans.begin(), spans.end(), [](const Span& span) { return !span.group.empty(); })) {
            add_trimmed(groups);
        }
        add_row(table, spans, headers);
        for (const std::vector<Phrase>& row : table.rows) {
            add_row(table, spans, row);
        }
        name_columns_left_out(table, most_spare);
    }

private:
    static constexpr const char* group_gap = "    ";
    static constexpr size_t column_gap = 2;

    /// Neighbouring columns under one group's name.
    struct Span {
        std::string group;
        std::vector<size_t> columns;
        std::vector<size_t> widths;

        size_t width() const {
            size_t sum = column_gap * (widths.size() - 1);
            for (const size_t one : widths) {
                sum += one;
            }
            return sum;
        }
    };

    static size_t total_width(const std::vector<Span>& spans) {
        size_t sum = 0;
        for (const Span& span : spans) {
            sum += (sum == 0 ? 0 : std::string_view(group_gap).size()) + span.width();
        }
        return sum;
    }

    void name_columns_left_out(const Table& table, int most_spare) {
        std::vector<std::string> headers;
        for (const size_t index : shown_columns(table)) {
            const Table::Column& column = table.columns[index];
            if (column.spare > most_spare && std::count(headers.begin(), headers.end(), column.header) == 0) {
                headers.push_back(column.header);
            }
        }
        if (!headers.empty()) {
            (*this)(Phrase{"Left out to fit the terminal: " + join(headers) + ".", Tone::faint});
        }
    }

    static std::vector<Span> measure(const Table& table, int most_spare) {
        std::vector<Span> spans;
        for (const size_t index : shown_columns(table)) {
            const Table::Column& column = table.columns[index];
            if (column.spare > most_spare) {
                continue;
            }
            size_t width = display_width(visible_text(column.header));
            for (const std::vector<Phrase>& row : table.rows) {
                width = std::max(width, display_width(visible_text(row[index].text)));
            }
            if (spans.empty() || spans.back().group != column.group) {
                spans.push_back({column.group, {}, {}});
            }
            spans.back().columns.push_back(index);
            spans.back().widths.push_back(width);
        }
        for (Span& span : spans) {
            span.widths.back() += std::max(display_width(visible_text(span.group)), span.width()) - span.width();
        }
        return spans;
    }

    void add_row(const Table& table, const std::vector<Span>& spans, const std::vector<Phrase>& cells) {
        std::string line;
        for (const Span& span : spans) {
            for (size_t place = 0; place < span.columns.size(); ++place) {
                const size_t index = span.columns[place];
                line.append(place == 0 ? 0 : column_gap, ' ');
                line += padded(cells[index], span.widths[place], table.columns[index].align);
            }
            line += group_gap;
        }
        add_trimmed(line);
    }

    void add_trimmed(const std::string& line) { output_ += line.substr(0, line.find_last_not_of(' ') + 1) + '\n'; }

    void leave_blank_line() { output_ += output_.empty() ? "" : "\n"; }

    std::string padded(const Phrase& phrase, size_t width, Table::Align align) const {
        const std::string gap(width - display_width(visible_text(phrase.text)), ' ');
        return align == Table::Align::left ? painted(phrase) + gap : gap + painted(phrase);
    }

    std::string painted(const Phrase& phrase) const {
        constexpr std::array codes{"0", "1", "2", "32", "33", "1;31"};
        if (!colour_ || phrase.tone == Tone::plain || phrase.text.empty()) {
            return visible_text(phrase.text);
        }
        return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<size_t>(phrase.tone)], visible_text(phrase.text));
    }

    bool colour_;
    size_t width_;
    std::string output_;
};

}  // namespace

std::vector<size_t> shown_columns(const Table& table) {
    std::vector<size_t> shown;
    for (size_t index = 0; index < table.columns.size(); ++index) {
        const auto filled = [index](const std::vector<Phrase>& row) { return !row[index].text.empty(); };
        if (std::any_of(table.rows.begin(), table.rows.end(), filled)) {
            shown.push_back(index);
        }
    }
    return shown;
}

std::string render_terminal(const Document& document, bool colour, size_t width) {
    TerminalRenderer renderer(colour, width);
    for (const Block& block : document) {
        std::visit(renderer, block);
    }
    return renderer.take();
}

void print_document(const Document& document) {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::string_view(value == nullptr ? "" : value);
    };
    const bool colour = ::isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    winsize window{};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    print_with_terminal_codes(stdout,
                              render_terminal(document, colour, window.ws_col > 0 ? window.ws_col : std::string::npos));
}

}  // namespace aclbench
