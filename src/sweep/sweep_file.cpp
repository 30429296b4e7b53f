// The structure of a sweep file: documents, `defaults`, `sweeps`, `cases` and `exclude`, and which of them wins.

#include <algorithm>
#include <deque>
#include <map>

#include "base/random.h"
#include "base/text.h"
#include "op/schema.h"
#include "sweep/case_builder.h"
#include "sweep/grid.h"
#include "sweep/key_reader.h"
#include "yaml/scalars.h"
#include "yaml/text_file.h"

namespace aclbench {
namespace {

/// A mapping that gives keys to the grids under it: `defaults`, a sweep, a case or a `--set`.
struct Layer {
    const YamlNode* node;
    std::string folder;
    /// The words that it may hold beside keys.
    const std::vector<std::string>* structure;
    bool is_defaults = false;
    /// The operators of the grids under it.
    Operators ops = {};
    std::shared_ptr<std::vector<Exclusion>> exclusions = {};
    std::map<std::pair<const Operator*, const Key*>, Choices> values = {};
};

/// A grid before its values are read.
struct Draft {
    const Operator* op;
    const YamlNode* place;
    /// The first that has a key wins.
    std::vector<Layer*> layers;
};

const std::vector<std::string> override_words{"op"};
const std::vector<std::string> case_words{"op", "exclude"};
const std::vector<std::string> sweep_words{"op", "exclude", "cases"};
const std::vector<std::string> document_words{"op", "exclude", "cases", "defaults", "version", "sweeps"};

/// The items of a list, or a lone mapping as if it were in one.
std::vector<const YamlNode*> entries_of(const YamlNode& node) {
    if (!node.is(YamlNode::Kind::list)) {
        return {&node};
    }
    std::vector<const YamlNode*> entries;
    entries.reserve(node.items.size());
    for (const YamlNode& item : node.items) {
        entries.push_back(&item);
    }
    return entries;
}

std::vector<const YamlNode*> some_entries_of(const YamlNode& node, std::string_view key) {
    if (node.is(YamlNode::Kind::list) && node.items.empty()) {
        node.fail(fmt::format("{} is an empty list, which gives no case; add one or leave the key out", key));
    }
    return entries_of(node);
}

/// What `edge` expands to depends on a case's tensors. It is judged from a sample of the cells, so that a sweep over
/// the limit is refused at once.
int64_t estimated_cases(const Grid& grid) {
    const auto padding = std::ranges::find_if(
        grid.axes, [](const KeyChoices& axis) { return axis.key->name == "padding" && axis.values.contains("edge"); });
    if (padding == grid.axes.end()) {
        return grid.size();
    }
    const int64_t samples = std::clamp<int64_t>(grid.size() / 64, 1, 4096);
    Random random(0);
    int64_t further = 0;
    try {
        for (int64_t sample = 0; sample < samples; ++sample) {
            Value keys = grid.keys_at(random.between(0, grid.size() - 1));
            keys.set("padding", "edge");
            further += std::ssize(CaseBuilder(*grid.op, keys).paddings()) - 1;
        }
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", grid.location, error.what()));
    }
    return saturating_add(grid.size(), saturating_mul(grid.size() / padding->values.size(), further) / samples);
}

Choices with_all_spelt_out(const Choices& permutations, size_t rank) {
    std::vector<Choices> parts = permutations.alternatives();
    std::ranges::replace_if(
        parts, [](const Choices& part) { return part.contains("all"); }, all_permutations(rank));
    return parts.size() == 1 ? parts[0] : Choices::any_of(parts).without_repeats();
}

/// Every word that is, or may be meant as, a key at the top of a document.
std::vector<std::string> keys_of_documents(const Catalogue& catalogue) {
    std::vector<std::string> names = document_words;
    const auto add = [&](const std::vector<Key>& keys) {
        for (const Key& key : keys) {
            names.push_back(key.name);
            names.insert(names.end(), key.known_as.begin(), key.known_as.end());
        }
    };
    add(common_keys());
    for (const Operator* op : operators_of(catalogue)) {
        add(op->keys);
    }
    return names;
}

/// Null if the key is absent or has nothing under it, as when all of its lines are commented out.
const YamlNode* find_filled(const YamlNode& mapping, std::string_view key) {
    const YamlNode* node = mapping.find(key);
    return node != nullptr && node->is(YamlNode::Kind::null) ? nullptr : node;
}

class SweepReader {
public:
    SweepReader(const std::vector<std::string>& assignments, const Catalogue& catalogue)
        : catalogue_(catalogue), document_keys_(keys_of_documents(catalogue)) {
        for (const std::string& assignment : assignments) {
            const YamlNode& node = documents_.emplace_back(parse_assignment(assignment));
            overrides_.insert(overrides_.begin(), add_layer(node, "", override_words, "--set"));
        }
    }

    void add_text(const std::string& text, const std::string& origin, const std::string& folder) {
        std::vector<YamlNode> documents = parse_yaml(text, origin);
        if (documents.empty()) {
            throw InputError(fmt::format("{}:1: this is empty; a sweep starts with op, one of: {}", origin,
                                         join(catalogue_.names())));
        }
        for (YamlNode& document : documents) {
            document.drop_anchor_holders(document.find("sweeps") != nullptr ? document_words : document_keys_);
            add_document(documents_.emplace_back(std::move(document)), folder);
        }
    }

    std::vector<Grid> grids() {
        for (Layer& layer : layers_) {
            check_keys(layer);
        }
        for (const Draft& draft : drafts_) {
            add_grids(draft);
        }
        return std::move(grids_);
    }

private:
    Layer* add_layer(const YamlNode& node, const std::string& folder, const std::vector<std::string>& structure,
                     std::string_view what) {
        if (!node.is(YamlNode::Kind::mapping)) {
            node.fail(fmt::format("{} is a mapping of keys, such as {{op: {}, dtype: f16}}, but this is {}", what,
                                  catalogue_.names().front(), node.shown()));
        }
        return &layers_.emplace_back(Layer{&node, folder, &structure});
    }

    void add_document(const YamlNode& document, const std::string& folder) {
        if (document.is(YamlNode::Kind::list)) {
            document.fail("a sweep is a mapping of keys, but this is a list; put 'sweeps:' above a list of them");
        }
        if (document.find("source") != nullptr || document.find("launches") != nullptr) {
            document.fail("this looks like a kernel manifest, not a sweep; give it to --backend");
        }
        if (const YamlNode* version = document.find("version"); version != nullptr && version->text != "1") {
            version->fail(fmt::format("this release reads version 1 of sweeps, but this is {}", version->shown()));
        }
        std::vector<Layer*> inherited;
        if (const YamlNode* defaults = find_filled(document, "defaults")) {
            inherited.push_back(add_layer(*defaults, folder, case_words, "defaults"));
            inherited[0]->is_defaults = true;
        }
        const YamlNode* sweeps = document.find("sweeps");
        if (sweeps != nullptr) {
            document.expect_keys({"version", "defaults", "sweeps"}, "a file with 'sweeps'");
        }
        for (const YamlNode* sweep : some_entries_of(sweeps != nullptr ? *sweeps : document, "sweeps")) {
            std::vector<Layer*> layers = inherited;
            layers.insert(layers.begin(),
                          add_layer(*sweep, folder, sweep == &document ? document_words : sweep_words, "a sweep"));
            add_sweep(*sweep, layers, folder);
        }
    }

    void add_sweep(const YamlNode& sweep, const std::vector<Layer*>& inherited, const std::string& folder) {
        const YamlNode* cases = sweep.find("cases");
        if (cases == nullptr) {
            add_drafts(sweep, inherited);
            return;
        }
        for (const YamlNode* entry : some_entries_of(*cases, "cases")) {
            std::vector<Layer*> layers = inherited;
            layers.insert(layers.begin(), add_layer(*entry, folder, case_words, "each entry of cases"));
            add_drafts(*entry, layers);
        }
    }

    void add_drafts(const YamlNode& place, std::vector<Layer*> layers) {
        layers.insert(layers.begin(), overrides_.begin(), overrides_.end());
        const Layer* giver = winner(layers, "op");
        if (giver == nullptr) {
            // A misspelt `op` or `sweeps` is the likelier cause.
            for (Layer* layer : layers) {
                layer->ops.clear();
                check_keys(*layer);
            }
            place.fail(fmt::format("this needs the key 'op', one of: {}", join(catalogue_.names())));
        }
        for (const Operator* op : read_operators(*giver->node->find("op"), catalogue_)) {
            drafts_.push_back({op, &place, layers});
            for (Layer* layer : layers) {
                if (std::count(layer->ops.begin(), layer->ops.end(), op) == 0) {
                    layer->ops.push_back(op);
                }
            }
        }
    }

    static Layer* winner(const std::vector<Layer*>& layers, std::string_view key) {
        const auto found = std::find_if(layers.begin(), layers.end(),
                                        [&](const Layer* layer) { return layer->node->find(key) != nullptr; });
        return found != layers.end() ? *found : nullptr;
    }

    /// `defaults` may hold keys for operators that the file does not use.
    Operators readers_of(const Layer& layer) const {
        return layer.is_defaults || layer.ops.empty() ? operators_of(catalogue_) : layer.ops;
    }

    void check_keys(Layer& layer) const {
        const Operators ops = readers_of(layer);
        for (const YamlNode& key : layer.node->keys) {
            expect_key(key, ops, *layer.structure);
        }
        if (const YamlNode* exclude = find_filled(*layer.node, "exclude")) {
            layer.exclusions = std::make_shared<std::vector<Exclusion>>();
            for (const YamlNode* entry : entries_of(*exclude)) {
                layer.exclusions->push_back({entry->location(), read_pattern(*entry, ops, catalogue_, layer.folder)});
            }
        }
    }

    Choices values_of(Layer& layer, const Operator& op, const Key& key) const {
        if (const auto known = layer.values.find({&op, &key}); known != layer.values.end()) {
            return known->second;
        }
        KeyReader reader{.op = op, .folder = layer.folder};
        const YamlNode& node = *layer.node->find(key.name);
        for (const Operator* other : readers_of(layer)) {
            if (other != &op && !node.items.empty()) {
                const std::vector<std::string> names = tensor_names(*other, {});
                reader.foreign_tensors.insert(reader.foreign_tensors.end(), names.begin(), names.end());
            }
        }
        return layer.values.emplace(std::pair(&op, &key), reader.read(key, node)).first->second;
    }

    void add_grids(const Draft& draft) {
        Grid grid{draft.op, draft.place->location(), grids_.size(), {}, {}};
        // Keys that leave the values alone vary fastest, so that cases which share their data are neighbours.
        for (const bool affects_values : {true, false}) {
            for (const std::vector<Key>* keys : {&draft.op->keys, &common_keys()}) {
                for (const Key& key : *keys) {
                    if (Layer* layer =
                            key.affects_values == affects_values ? winner(draft.layers, key.name) : nullptr) {
                        grid.axes.push_back({&key, values_of(*layer, *draft.op, key)});
                    }
                }
            }
        }
        for (const Layer* layer : draft.layers) {
            if (layer->exclusions) {
                grid.exclusions.push_back(layer->exclusions);
            }
        }
        note_axes_in_acl_order(grid);
        add_with_permutations(std::move(grid));
    }

    static void note_axes_in_acl_order(const Grid& grid) {
        const bool acl = std::any_of(grid.axes.begin(), grid.axes.end(), [](const KeyChoices& axis) {
            return axis.key->name == "dim_order" && axis.values.contains("acl");
        });
        for (const KeyChoices& axis : grid.axes) {
            if (acl && (axis.key->kind == KeyKind::axis || axis.key->kind == KeyKind::axes)) {
                print_note(grid.location, fmt::format("dim_order: acl reverses shapes, but {} still counts from the "
                                                      "outermost axis; -1 is the innermost",
                                                      axis.key->name));
            }
        }
    }

    /// What `all` sweeps depends on the rank, so each shape gets a grid of its own.
    void add_with_permutations(Grid grid) {
        const auto permutation = std::find_if(grid.axes.begin(), grid.axes.end(), [](const KeyChoices& axis) {
            return axis.key->kind == KeyKind::permutation && axis.values.contains("all");
        });
        const auto shape = std::find_if(grid.axes.begin(), grid.axes.end(),
                                        [](const KeyChoices& axis) { return axis.key->name == "shape"; });
        if (permutation == grid.axes.end() || shape == grid.axes.end()) {
            add_grid(std::move(grid));
            return;
        }
        const std::vector<Choices> shapes = shape->values.alternatives();
        const Choices written = permutation->values;
        std::map<size_t, Choices> by_rank;
        const auto narrow_to = [&](const Choices& one_rank) {
            const size_t rank = one_rank.at(0).list().size();
            if (!by_rank.contains(rank)) {
                by_rank.emplace(rank, with_all_spelt_out(written, rank));
            }
            shape->values = one_rank;
            permutation->values = by_rank.at(rank);
        };
        // Counted first, since the grids of a long list take much memory.
        int64_t cases = cases_;
        for (const Choices& one_rank : shapes) {
            narrow_to(one_rank);
            cases = saturating_add(cases, grid.size());
        }
        check_case_count(cases, grid.location);
        for (const Choices& one_rank : shapes) {
            narrow_to(one_rank);
            add_grid(grid);
        }
    }

    void add_grid(Grid grid) {
        check_case_count(saturating_add(cases_, grid.size()), grid.location);
        cases_ = saturating_add(cases_, estimated_cases(grid));
        check_case_count(cases_, grid.location);
        grids_.push_back(std::move(grid));
    }

    const Catalogue& catalogue_;
    std::vector<std::string> document_keys_;
    std::deque<YamlNode> documents_;
    std::deque<Layer> layers_;
    std::vector<Layer*> overrides_;
    std::vector<Draft> drafts_;
    std::vector<Grid> grids_;
    int64_t cases_ = 0;
};

}  // namespace

std::vector<Grid> read_grids(const SweepSelection& selection, const Catalogue& catalogue) {
    if (selection.files.empty() && selection.cases.empty()) {
        throw InputError("there are no cases; name a sweep file, or give --case");
    }
    SweepReader reader(selection.overrides, catalogue);
    for (const std::string& path : selection.files) {
        reader.add_text(read_text_file(path), path, folder_of(path));
    }
    for (const std::string& text : selection.cases) {
        reader.add_text(text, "--case", "");
    }
    return reader.grids();
}

}  // namespace aclbench
