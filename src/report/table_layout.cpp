#include "report/table_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "report/escape.h"

namespace aclbench {
namespace {

using ColumnIndexes = std::vector<size_t>;

/// Texts that are wrapped more narrowly are hard to read.
constexpr size_t readable_width = 36;
constexpr size_t narrowest_width = 8;

class TableFitter {
public:
    TableFitter(const Table& table, size_t width) : table_(table), width_(width), cell_widths_(table.columns.size()) {
        for (const std::vector<Phrase>& row : table.rows) {
            for (size_t index = 0; index < cell_widths_.size(); ++index) {
                cell_widths_[index] = std::max(cell_widths_[index], display_width(visible_text(row[index].text)));
            }
        }
    }

    std::vector<TableLayout> fit(const ColumnIndexes& columns) const {
        int most_spare = 0;
        for (const size_t index : columns) {
            most_spare = std::max(most_spare, table_.columns[index].spare);
        }
        for (int spare = most_spare; spare >= 0; --spare) {
            // Long texts are wrapped before the most important of the spare columns are left out.
            TableLayout layout = wrap_to_fit(columns, spare, spare <= 1 ? readable_width : std::string::npos);
            if (layout.width() <= width_) {
                return {std::move(layout)};
            }
        }
        const auto [first, second] = halves_of(columns);
        if (second.empty()) {
            return {wrap_to_fit(columns, 0, narrowest_width)};
        }
        std::vector<TableLayout> layouts = fit(first);
        std::ranges::move(fit(second), std::back_inserter(layouts));
        return layouts;
    }

private:
    /// Splits the groups of columns into two halves. Columns that are in no group go into both. Both halves are empty
    /// if there are fewer than two groups.
    std::pair<ColumnIndexes, ColumnIndexes> halves_of(const ColumnIndexes& columns) const {
        std::vector<std::string> groups;
        for (const size_t index : columns) {
            const std::string& group = table_.columns[index].group;
            if (!group.empty() && std::ranges::count(groups, group) == 0) {
                groups.push_back(group);
            }
        }
        std::pair<ColumnIndexes, ColumnIndexes> halves;
        for (size_t at = 0; groups.size() > 1 && at < columns.size(); ++at) {
            const auto rank = std::ranges::find(groups, table_.columns[columns[at]].group) - groups.begin();
            const bool in_first = 2 * rank < std::ssize(groups);
            const bool in_no_group = rank == std::ssize(groups);
            if (in_first || in_no_group) {
                halves.first.push_back(columns[at]);
            }
            if (!in_first) {
                halves.second.push_back(columns[at]);
            }
        }
        return halves;
    }

    /// Narrows the longest texts until the table fits, but to no less than `least`.
    TableLayout wrap_to_fit(const ColumnIndexes& columns, int most_spare, size_t least) const {
        TableLayout layout = measure(columns, most_spare, std::string::npos);
        for (size_t longest = std::max(width_, least);
             least != std::string::npos && layout.width() > width_ && longest >= least; --longest) {
            layout = measure(columns, most_spare, longest);
        }
        return layout;
    }

    /// A figure is never wrapped.
    TableLayout measure(const ColumnIndexes& columns, int most_spare, size_t longest_text) const {
        TableLayout layout;
        for (const size_t index : columns) {
            const Table::Column& column = table_.columns[index];
            if (column.spare > most_spare) {
                continue;
            }
            if (layout.spans.empty() || layout.spans.back().group != column.group) {
                layout.spans.push_back({column.group, {}, {}});
            }
            const size_t width = std::max(cell_widths_[index], display_width(visible_text(column.header)));
            const bool is_text = column.align == Table::Align::left;
            layout.spans.back().columns.push_back(index);
            layout.spans.back().widths.push_back(
                std::max(std::min(width, longest_text), is_text ? 0 : cell_widths_[index]));
        }
        for (TableLayout::Span& span : layout.spans) {
            const size_t name = std::min(display_width(visible_text(span.group)), longest_text);
            span.widths.back() += std::max(name, span.width()) - span.width();
        }
        return layout;
    }

    const Table& table_;
    size_t width_;
    std::vector<size_t> cell_widths_;
};

}  // namespace

size_t TableLayout::Span::width() const {
    return std::accumulate(widths.begin(), widths.end(), column_gap * (widths.size() - 1));
}

size_t TableLayout::width() const {
    size_t sum = 0;
    for (const Span& span : spans) {
        sum += (sum == 0 ? 0 : group_gap) + span.width();
    }
    return sum;
}

std::vector<TableLayout> lay_out(const Table& table, size_t width) {
    return TableFitter(table, width).fit(shown_columns(table));
}

/// fmt pads text by its width in a terminal, so the amount of padding that it adds shows that width.
size_t display_width(const std::string& text) {
    const size_t padded = 2 * text.size() + 1;
    return padded - (fmt::format("{:{}}", text, padded).size() - text.size());
}

std::vector<std::string> wrap_lines(const std::string& text, size_t width) {
    if (display_width(text) <= width) {
        return {text};
    }
    std::vector<std::string> lines(1);
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
        // One character of UTF-8.
        for (end = at + 1; end < text.size() && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80;) {
            ++end;
        }
        std::string& line = lines.back();
        line += text.substr(at, end - at);
        if (display_width(line) > width && line.size() > end - at) {
            const size_t space = line.rfind(' ');
            const bool at_space = space != std::string::npos && space > 0;
            const size_t cut = at_space ? space : line.size() - (end - at);
            std::string rest = line.substr(cut + (at_space ? 1 : 0));
            line.resize(cut);
            lines.push_back(std::move(rest));
        }
    }
    return lines;
}

}  // namespace aclbench
