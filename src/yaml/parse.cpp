// yaml-cpp's own tree accepts repeated keys and cyclic aliases, ignores `<<` and reads 010 as eight, so the tree is
// built here from its parser's events.

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "base/status.h"
#include "base/text.h"
#include "yaml/source_text.h"
#include "yaml/text_file.h"
#include "yaml/tree.h"

namespace aclbench {
namespace {

constexpr size_t max_depth = 64;
constexpr size_t max_marks = 1'500'000;
constexpr size_t max_alias_bytes = 256 << 20;
constexpr std::string_view no_break_space = "\xc2\xa0";
constexpr const char* no_break_advice = "this line has a no-break space (U+00A0); type a plain space in its place";

[[noreturn]] void fail_at(const std::string& origin, int line, const std::string& message) {
    throw InputError(fmt::format("{}:{}: {}", origin, line, message));
}

std::string too_deep() {
    return fmt::format("lists and mappings are nested more than {} deep, which is the limit", max_depth);
}

/// A node with what a copy of it would cost.
struct Subtree {
    YamlNode node;
    size_t bytes = sizeof(YamlNode);
    size_t depth = 0;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool bracketed = false;
};

int64_t open_parentheses(std::string_view text) {
    return std::count(text.begin(), text.end(), '(') - std::count(text.begin(), text.end(), ')');
}

/// Replaces `<<` with the keys that it brings. A mapping's own keys win, then those of earlier merges.
void finish_mapping(YamlNode& mapping) {
    std::map<std::string, int> first_lines;
    for (const YamlNode& key : mapping.keys) {
        const auto [first, is_new] = first_lines.emplace(key.text, key.line);
        if (!is_new) {
            key.fail(
                fmt::format("the key {} is repeated (first on line {}); give it once", key.shown(), first->second));
        }
    }
    const YamlNode* merge = mapping.find("<<");
    if (merge == nullptr) {
        return;
    }
    const auto position = merge - mapping.items.data();
    std::vector<YamlNode> sources = merge->is(YamlNode::Kind::list) ? merge->items : std::vector{*merge};
    mapping.keys.erase(mapping.keys.begin() + position);
    mapping.items.erase(mapping.items.begin() + position);
    for (YamlNode& source : sources) {
        if (!source.is(YamlNode::Kind::mapping)) {
            source.fail(fmt::format("'<<' merges mappings, but this is {}", source.shown()));
        }
        for (size_t index = 0; index < source.keys.size(); ++index) {
            if (first_lines.emplace(source.keys[index].text, 0).second) {
                mapping.keys.push_back(std::move(source.keys[index]));
                mapping.items.push_back(std::move(source.items[index]));
            }
        }
    }
}

/// Applies `change` to a node and to all that it holds.
template <class Change>
void for_each_node(YamlNode& node, const Change& change) {
    change(node);
    for (YamlNode& item : node.items) {
        for_each_node(item, change);
    }
}

class TreeBuilder final : public YAML::EventHandler {
public:
    TreeBuilder(YamlSource& source, const std::string& origin)
        : source_(source), origin_(std::make_shared<const std::string>(origin)) {}

    std::vector<YamlNode> documents;

    bool is_in_brackets() const { return !open_.empty() && open_.back().bracketed; }

    void OnDocumentStart(const YAML::Mark& mark) override {
        // The parser never consumes a stray comma, and reports empty documents at it for ever.
        if (mark.pos == document_position_) {
            fail(mark, "a stray ',' or ':'; a list goes in [brackets] and a mapping in {braces}");
        }
        document_position_ = mark.pos;
        anchors_.clear();
        aliased_.clear();
    }

    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        // In braces, each later piece of a parenthesis arrives as a key with no value.
        if (!std::exchange(expects_void_, false)) {
            add(start(YamlNode::Kind::null, mark, "?", anchor));
        }
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) {
            fail(mark, "this alias lies inside its own anchor, so it has no end");
        }
        if (open_.size() + found->second.depth > max_depth) {
            fail(mark, too_deep());
        }
        charge_copy(found->second, mark.line + 1);
        aliased_.insert(anchor);
        add(found->second);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& text) override {
        if (tag == "!") {
            source_.check_quotes(mark.pos);
        } else if (!open_.empty() && !is_in_brackets() && open_.back().node.is(YamlNode::Kind::list)) {
            source_.check_item(mark.pos, text);
        }
        if (!is_utf8(text) || text.find('\0') != std::string::npos) {
            fail(mark, "this is not Unicode text; save the file as UTF-8");
        }
        Subtree scalar = start(YamlNode::Kind::scalar, mark, tag, anchor);
        scalar.node.text = text;
        scalar.node.quoted = tag == "!";
        scalar.node.lost_its_bang = source_.has_bang_at(mark.pos);
        scalar.bytes += text.size();
        if (scalar.node.quoted || !is_in_brackets()) {
            add(std::move(scalar));
        } else {
            add_piece(std::move(scalar));
        }
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override {
        open(start(YamlNode::Kind::list, mark, tag, anchor), style);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        open(start(YamlNode::Kind::mapping, mark, tag, anchor), style);
    }

    void OnSequenceEnd() override { close(); }

    void OnMapEnd() override { close(); }

private:
    [[noreturn]] void fail(const YAML::Mark& mark, const std::string& message) const {
        fail_at(*origin_, mark.line + 1, message);
    }

    Subtree start(YamlNode::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) const {
        if (!tag.empty() && tag != "?" && tag != "!") {
            fail(mark, fmt::format("the YAML tag '{}' is not supported; write the plain value, or put it in quotes if "
                                   "the '!' belongs to it",
                                   tag));
        }
        Subtree tree;
        tree.node.kind = kind;
        tree.node.origin = origin_;
        tree.node.line = mark.line + 1;
        tree.anchor = anchor;
        return tree;
    }

    /// In brackets or braces YAML cuts `(1, 3, 8, 8)` at each comma; this puts it together again.
    void add_piece(Subtree piece) {
        const bool continues = unclosed_ > 0;
        unclosed_ = std::max<int64_t>(0, unclosed_ + open_parentheses(piece.node.text));
        if (!continues) {
            parenthesis_ = std::move(piece);
        } else if (std::exchange(expects_void_, open_.back().node.is(YamlNode::Kind::mapping))) {
            fail_unclosed();
        } else {
            parenthesis_.node.text += ", " + piece.node.text;
            parenthesis_.bytes += piece.bytes;
        }
        if (unclosed_ == 0) {
            add(std::exchange(parenthesis_, {}));
        }
    }

    [[noreturn]] void fail_unclosed() const {
        fail_at(*origin_, open_.back().node.line, "a '(' is never closed; close it, or put the text in quotes");
    }

    void open(Subtree tree, YAML::EmitterStyle::value style) {
        if (unclosed_ > 0 || expects_void_) {
            fail_unclosed();
        }
        tree.bracketed = style == YAML::EmitterStyle::Flow;
        if (open_.size() == max_depth) {
            tree.node.fail(too_deep());
        }
        open_.push_back(std::move(tree));
    }

    void close() {
        if (unclosed_ > 0 || expects_void_) {
            fail_unclosed();
        }
        Subtree tree = std::move(open_.back());
        open_.pop_back();
        finish_mapping(tree.node);
        add(std::move(tree));
    }

    void charge_copy(const Subtree& tree, int line) {
        copied_bytes_ += tree.bytes;
        if (copied_bytes_ > max_alias_bytes) {
            fail_at(*origin_, line,
                    fmt::format("aliases expand to more than {}, which is the limit", format_bytes(max_alias_bytes)));
        }
    }

    void add(Subtree tree) {
        if (unclosed_ > 0) {
            fail_unclosed();
        }
        if (const YAML::anchor_t anchor = std::exchange(tree.anchor, YAML::NullAnchor); anchor != YAML::NullAnchor) {
            charge_copy(tree, tree.node.line);
            for_each_node((anchors_[anchor] = tree).node, [](YamlNode& copy) { copy.anchor = 0; });
            tree.node.anchor = static_cast<int>(anchor);
        }
        if (open_.empty()) {
            if (!tree.node.is(YamlNode::Kind::null)) {
                for_each_node(tree.node, [&](YamlNode& node) { node.aliased = aliased_.contains(node.anchor); });
                documents.push_back(std::move(tree.node));
            }
            return;
        }
        Subtree& parent = open_.back();
        parent.bytes += tree.bytes;
        parent.depth = std::max(parent.depth, tree.depth + 1);
        YamlNode& owner = parent.node;
        if (owner.is(YamlNode::Kind::mapping) && owner.keys.size() == owner.items.size()) {
            if (!tree.node.is(YamlNode::Kind::scalar)) {
                tree.node.fail(fmt::format("a key is a word, but this is {}", tree.node.shown()));
            }
            if (tree.node.text.find(no_break_space) != std::string::npos) {
                tree.node.fail(no_break_advice);
            }
            owner.keys.push_back(std::move(tree.node));
            return;
        }
        // The parser places a missing value at whatever follows it.
        if (tree.node.is(YamlNode::Kind::null) && !owner.keys.empty()) {
            tree.node.line = owner.keys.back().line;
        }
        owner.items.push_back(std::move(tree.node));
    }

    YamlSource& source_;
    std::shared_ptr<const std::string> origin_;
    std::vector<Subtree> open_;
    std::map<YAML::anchor_t, Subtree> anchors_;
    std::set<YAML::anchor_t> aliased_;
    Subtree parenthesis_;
    int64_t unclosed_ = 0;
    bool expects_void_ = false;
    size_t copied_bytes_ = 0;
    int document_position_ = -1;
};

/// The parser is slow, and holds a whole bracketed collection in memory before its first event, so its work is bounded
/// beforehand by the marks that can start a value. Brackets in comments and strings count too, hence the slack; the
/// builder applies the exact limit on depth.
void bound_parsing(std::string_view text, const std::string& origin) {
    constexpr std::string_view value_marks = ",[{:-?";
    size_t depth = 0;
    size_t marks = 0;
    int line = 1;
    for (const char letter : text) {
        line += letter == '\n' ? 1 : 0;
        depth -= depth > 0 && (letter == ']' || letter == '}') ? 1 : 0;
        if ((letter == '[' || letter == '{') && ++depth > 100 * max_depth) {
            fail_at(origin, line, too_deep());
        }
        if (value_marks.find(letter) != std::string_view::npos && ++marks > max_marks) {
            fail_at(origin, line,
                    "there are more than 1.5 million values, which is the limit; use ranges, or several files");
        }
    }
}

/// Whether a word ends in a colon, and what follows is one of `next`.
bool has_key_before(std::string_view line, std::string_view next) {
    for (size_t colon = 1; colon + 1 < line.size(); ++colon) {
        if (line[colon] == ':' && std::isalpha(static_cast<unsigned char>(line[colon - 1])) != 0 &&
            next.find(line[colon + 1]) != std::string_view::npos) {
            return true;
        }
    }
    return false;
}

std::string usual_cause(const YAML::Exception& error, std::string_view line, bool in_brackets) {
    if (error.msg.starts_with(YAML::ErrorMsg::INVALID_UNICODE)) {
        return "an escape on this line is no Unicode character, or only half of a surrogate pair";
    }
    if (error.msg.starts_with(YAML::ErrorMsg::INVALID_ESCAPE) || error.msg == YAML::ErrorMsg::INVALID_HEX) {
        return "in double quotes a '\\' starts an escape; write it twice, or use single quotes";
    }
    if (!in_brackets && line.find('\t') < line.find_first_not_of(" \t-")) {
        return "this line is indented with a tab; YAML takes only spaces";
    }
    if (has_key_before(line, "[{")) {
        return "write 'key: value', with a colon and a space";
    }
    if (error.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW) {
        return "a ',' or the ']' that closes a list is missing, here or above";
    }
    if (error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW) {
        return "a ',' or the '}' that closes a mapping is missing, here or above";
    }
    if (const size_t comma = line.find(',');
        error.msg == YAML::ErrorMsg::MAP_VALUE && comma < line.find('{') && has_key_before(line.substr(comma), " ")) {
        return "several keys on one line go in {braces}";
    }
    return fmt::format("this is not valid YAML ({}); check the indentation, brackets and quotes", error.msg);
}

/// The parser's messages name its own state; this names the usual causes.
[[noreturn]] void explain(const YAML::Exception& error, const std::string& text, const std::string& origin,
                          bool in_brackets) {
    const int stopped_at = std::max(error.mark.line, 0) + 1;
    std::istringstream lines(text);
    std::string line;
    for (int number = 1; number <= stopped_at; ++number) {
        std::getline(lines, line);
        if (line.starts_with("```")) {
            fail_at(origin, number, "this line is a Markdown fence; delete it and the one that closes it");
        }
        if (const size_t first = line.find_first_not_of(" \t");
            first != std::string::npos && (line.compare(first, 2, "//") == 0 || line.compare(first, 2, "/*") == 0)) {
            fail_at(origin, number, "a comment starts with '#', in a JSON file too");
        }
        // It joins a line to the next, so the parser stops later.
        if (line.find(no_break_space) < line.find_first_of("#\"'")) {
            fail_at(origin, number, no_break_advice);
        }
    }
    fail_at(origin, stopped_at, usual_cause(error, line, in_brackets));
}

/// `source` is that of `text`.
std::vector<YamlNode> build_documents(const std::string& text, const std::string& origin, YamlSource& source) {
    std::istringstream stream(text);
    TreeBuilder builder(source, origin);
    try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(builder)) {
        }
    } catch (const YAML::Exception& error) {
        const auto stopped_at = static_cast<size_t>(std::max(error.mark.pos, 0));
        // The parser names the place where an open quote stopped it. If the text ends there with a line end, it
        // delivers the scalar instead, and so tells where the quote opened.
        if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR ||
            (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR && !text.ends_with('\n'))) {
            const std::string start = text.substr(0, stopped_at) + "\n";
            YamlSource shorter(start, origin);
            build_documents(start, origin, shorter);
        }
        source.check_unquoted(stopped_at);
        explain(error, text, origin, builder.is_in_brackets());
    }
    source.check_unquoted(text.size());
    return std::move(builder.documents);
}

}  // namespace

std::vector<YamlNode> parse_yaml(const std::string& text, const std::string& origin) {
    std::string plain = with_plain_lines(text);
    YamlSource(plain, origin).check_characters();
    bound_parsing(plain, origin);
    if (const std::string hidden = YamlSource::with_escapes_hidden(plain); hidden != plain) {
        YamlSource survey(hidden, origin);
        build_documents(hidden, origin, survey);
        plain = survey.with_escapes_respelt(plain);
    }
    YamlSource source(plain, origin);
    return build_documents(plain, origin, source);
}

std::vector<YamlNode> load_yaml(const std::string& path) {
    return parse_yaml(read_text_file(path), path);
}

}  // namespace aclbench
