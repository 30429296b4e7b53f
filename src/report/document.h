#pragma once

#include <string>
#include <variant>
#include <vector>

namespace aclbench {

enum class Tone { plain, strong, faint, good, warning, bad };

/// Any text at all: the renderers escape it.
struct Phrase {
    std::string text;
    Tone tone = Tone::plain;
};

struct Heading {
    std::string text;
    /// In Markdown, what follows is hidden until the reader opens it.
    bool is_folded = false;
};

/// A column whose cells are all empty is not shown.
struct Table {
    enum class Align { left, right };
    struct Column {
        std::string header;
        Align align = Align::right;
        /// Stands once above neighbours that share it.
        std::string group = {};
        /// A terminal that is too narrow leaves out the highest first, and never 0.
        int spare = 0;
    };
    std::vector<Column> columns;
    std::vector<std::vector<Phrase>> rows;
};

/// One finding: a headline, lines about it, and perhaps a command that reruns it.
struct Finding {
    Phrase badge;
    std::string headline;
    std::vector<std::string> lines = {};
    std::string rerun = {};
};

/// What is shown the same way in a terminal and in Markdown. A Phrase is a line of its own.
using Block = std::variant<Heading, Phrase, Table, Finding>;
using Document = std::vector<Block>;

/// Indexes of the columns that have something to show.
std::vector<size_t> shown_columns(const Table& table);

/// To fit in `width`, a table leaves out spare columns, wraps long texts, and at last puts its groups below each other.
std::string render_terminal(const Document& document, bool colour, size_t width = std::string::npos);
std::string render_markdown(const Document& document);

/// To standard output: fitted to the terminal or else to 120 columns, and in colour on a terminal without NO_COLOR.
void print_document(const Document& document);

}  // namespace aclbench
