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
#include "report/table_layout.h"

namespace aclbench {
namespace {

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
        std::vector<Phrase> headers;
        headers.reserve(table.columns.size());
        for (const Table::Column& column : table.columns) {
            headers.push_back({column.header, Tone::faint});
        }
        const std::vector<TableLayout> layouts = lay_out(table, width_);
        for (const TableLayout& layout : layouts) {
            output_ += &layout == layouts.data() ? "" : "\n";
            add_groups(layout);
            add_row(table, layout, headers);
            for (const std::vector<Phrase>& row : table.rows) {
                add_row(table, layout, row);
            }
        }
        name_columns_left_out(table, layouts);
    }

private:
    void name_columns_left_out(const Table& table, const std::vector<TableLayout>& layouts) {
        std::vector<size_t> left_out = shown_columns(table);
        for (const TableLayout& layout : layouts) {
            for (const TableLayout::Span& span : layout.spans) {
                std::erase_if(left_out, [&](size_t index) { return std::ranges::count(span.columns, index) > 0; });
            }
        }
        std::vector<std::string> headers;
        for (const size_t index : left_out) {
            const std::string& header = table.columns[index].header;
            if (std::ranges::count(headers, header) == 0) {
                headers.push_back(header);
            }
        }
        if (!headers.empty()) {
            (*this)(Phrase{fmt::format("Left out to fit {} columns: {}.", width_, join(headers)), Tone::faint});
        }
    }

    void add_groups(const TableLayout& layout) {
        for (size_t number = 0;; ++number) {
            std::string line;
            for (const TableLayout::Span& span : layout.spans) {
                const std::vector<std::string> parts = wrap_lines(visible_text(span.group), span.width());
                const std::string part = number < parts.size() ? parts[number] : "";
                // A rule shows which columns the name stands for.
                const size_t rest = span.width() - std::min(span.width(), display_width(part));
                const bool ruled = !part.empty() && number + 1 == parts.size() && rest > 1;
                line += coloured(part, Tone::strong) +
                        (ruled ? ' ' + coloured(std::string(rest - 1, '-'), Tone::faint) : std::string(rest, ' '));
                line.append(TableLayout::group_gap, ' ');
            }
            if (line.find_first_not_of(' ') == std::string::npos) {
                return;
            }
            add_trimmed(line);
        }
    }

    void add_row(const Table& table, const TableLayout& layout, const std::vector<Phrase>& cells) {
        for (size_t number = 0, height = 1; number < height; ++number) {
            std::string line;
            for (const TableLayout::Span& span : layout.spans) {
                for (size_t place = 0; place < span.columns.size(); ++place) {
                    const size_t index = span.columns[place];
                    const std::vector<std::string> parts =
                        wrap_lines(visible_text(cells[index].text), span.widths[place]);
                    height = std::max(height, parts.size());
                    const std::string part = number < parts.size() ? parts[number] : "";
                    const std::string gap(span.widths[place] - std::min(span.widths[place], display_width(part)), ' ');
                    const std::string text = coloured(part, cells[index].tone);
                    line.append(place == 0 ? 0 : TableLayout::column_gap, ' ');
                    line += table.columns[index].align == Table::Align::left ? text + gap : gap + text;
                }
                line.append(TableLayout::group_gap, ' ');
            }
            add_trimmed(line);
        }
    }

    void add_trimmed(const std::string& line) { output_ += line.substr(0, line.find_last_not_of(' ') + 1) + '\n'; }

    void leave_blank_line() { output_ += output_.empty() ? "" : "\n"; }

    std::string painted(const Phrase& phrase) const { return coloured(visible_text(phrase.text), phrase.tone); }

    std::string coloured(const std::string& text, Tone tone) const {
        constexpr std::array codes{"0", "1", "2", "32", "33", "1;31"};
        const bool is_plain = !colour_ || tone == Tone::plain || text.empty();
        return is_plain ? text : fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<size_t>(tone)], text);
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
                              render_terminal(document, colour, window.ws_col > 0 ? window.ws_col : piped_width));
}

}  // namespace aclbench
