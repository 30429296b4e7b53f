#pragma once

#include <string>
#include <vector>

#include "report/document.h"

namespace aclbench {

/// The width of a table if the output is not a terminal.
constexpr size_t piped_width = 120;

/// Where a table's columns stand in a terminal.
struct TableLayout {
    static constexpr size_t column_gap = 2;
    static constexpr size_t group_gap = 4;

    /// Neighbouring columns under one group's name.
    struct Span {
        std::string group;
        std::vector<size_t> columns;
        std::vector<size_t> widths;

        size_t width() const;
    };

    std::vector<Span> spans;

    size_t width() const;
};

/// One layout that fits in `width`, or several to print below each other. A cell may be wider than its column.
std::vector<TableLayout> lay_out(const Table& table, size_t width);

/// The number of columns that the text takes in a terminal.
size_t display_width(const std::string& text);

/// At least one line, none wider than `width`. Lines end at spaces where they can.
std::vector<std::string> wrap_lines(const std::string& text, size_t width);

}  // namespace aclbench
