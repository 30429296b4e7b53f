#include "sweep/case_stream.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>

#include "base/hash.h"
#include "sweep/case_builder.h"
#include "sweep/case_filter.h"
#include "sweep/grid.h"
#include "sweep/key_reader.h"

namespace aclbench {
namespace {

/// All that is kept of a case between finding it and making it.
struct Pick {
    uint64_t id;
    int64_t count;
    /// Counted through all the grids.
    uint32_t cell;
    /// Which of the cell's paddings.
    uint16_t variant;
    bool timed;
};

std::pair<int64_t, int64_t> parse_shard(const std::string& text) {
    if (text.empty()) {
        return {1, 1};
    }
    const char* end = text.data() + text.size();
    int64_t index = 0;
    int64_t count = 0;
    const char* slash = std::from_chars(text.data(), end, index).ptr;
    if (*slash != '/' || std::from_chars(slash + 1, end, count).ptr != end || index < 1 || index > count) {
        throw InputError(fmt::format("--shard takes I/N with I from 1 to N, such as 1/4, but this is '{}'", text));
    }
    return {index, count};
}

/// The cells of all the grids, numbered through.
class Cells {
public:
    Cells() = default;
    explicit Cells(std::vector<Grid> grids) : grids_(std::move(grids)) {
        for (const Grid& grid : grids_) {
            starts_.push_back(starts_.back() + grid.size());
        }
    }

    const std::vector<Grid>& grids() const { return grids_; }
    const Grid& grid_of(int64_t cell) const { return grids_[index_of(cell)]; }
    Value keys_at(int64_t cell) const { return grid_of(cell).keys_at(cell - starts_[index_of(cell)]); }

private:
    size_t index_of(int64_t cell) const {
        return std::upper_bound(starts_.begin(), starts_.end(), cell) - starts_.begin() - 1;
    }

    std::vector<Grid> grids_;
    std::vector<int64_t> starts_{0};
};

/// Leaves the first case of each id, with the counts of all of them, and timed if any of them is. A value that one
/// entry reaches twice, through ranges that overlap, counts once.
void merge_equal_ids(std::vector<Pick>& picks, const Cells& cells) {
    std::sort(picks.begin(), picks.end(), [](const Pick& a, const Pick& b) {
        return std::tie(a.id, a.cell, a.variant) < std::tie(b.id, b.cell, b.variant);
    });
    const auto spelling = [&](const Pick& pick) {
        return std::pair(cells.grid_of(pick.cell).entry, hash_bytes(cells.keys_at(pick.cell).to_yaml()));
    };
    std::set<std::pair<size_t, uint64_t>> spellings;
    size_t kept = 0;
    for (const Pick& pick : picks) {
        if (kept == 0 || picks[kept - 1].id != pick.id) {
            picks[kept++] = pick;
            spellings.clear();
            continue;
        }
        Pick& first = picks[kept - 1];
        if (spellings.empty()) {
            spellings.insert(spelling(first));
        }
        first.count += spellings.insert(spelling(pick)).second ? pick.count : 0;
        first.timed |= pick.timed;
    }
    picks.resize(kept);
    std::sort(picks.begin(), picks.end(),
              [](const Pick& a, const Pick& b) { return std::tie(a.cell, a.variant) < std::tie(b.cell, b.variant); });
}

std::vector<Pick> find_cases(const std::vector<Grid>& grids, const std::function<bool(const Case&)>& wanted) {
    std::vector<Pick> picks;
    uint32_t first_cell = 0;
    for (const Grid& grid : grids) {
        const auto cells = static_cast<uint32_t>(grid.size());
        try {
            for (uint32_t cell = 0; cell < cells; ++cell) {
                const Value keys = grid.keys_at(cell);
                CaseBuilder builder(*grid.op, keys);
                const std::vector<Value> paddings = builder.paddings();
                for (size_t variant = 0; variant < paddings.size(); ++variant) {
                    if (grid.excludes(keys, paddings[variant])) {
                        continue;
                    }
                    if (const Case found = builder.identify(paddings[variant]); wanted(found)) {
                        picks.push_back(
                            {found.id, found.count, first_cell + cell, static_cast<uint16_t>(variant), found.timed});
                    }
                }
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", grid.location, error.what()));
        }
        check_case_count(std::ssize(picks), grid.location);
        first_cell += cells;
    }
    return picks;
}

void note_idle_exclusions(const std::vector<Grid>& grids) {
    for (const Grid& grid : grids) {
        for (const auto& list : grid.exclusions) {
            for (Exclusion& exclusion : *list) {
                if (!std::exchange(exclusion.used, true)) {
                    print_note(exclusion.location,
                               "this excludes no case; values are compared as the sweep writes them");
                }
            }
        }
    }
}

}  // namespace

struct CaseStream::State {
    Cells cells;
    std::vector<Pick> picks;
    uint64_t seed = 0;
    uint64_t hash = 0;
    int64_t shard_index = 1;
    int64_t shard_count = 1;
    int64_t taken = 0;
};

CaseStream::CaseStream(const SweepSelection& selection, const Catalogue& catalogue)
    : state_(std::make_unique<State>()) {
    State& state = *state_;
    state.seed = selection.seed;
    std::tie(state.shard_index, state.shard_count) = parse_shard(selection.shard);
    const auto wanted = case_filter(selection.filter);
    state.cells = Cells(read_grids(selection, catalogue));
    state.picks = find_cases(state.cells.grids(), wanted);
    if (state.picks.empty() && !selection.filter.empty()) {
        print_note("--filter", "this matches no case's name or line; `aclbench list` prints the lines");
    }
    if (selection.overrides.empty()) {
        note_idle_exclusions(state.cells.grids());
    }
    merge_equal_ids(state.picks, state.cells);
    for (const Pick& pick : state.picks) {
        state.hash = hash_combine(hash_combine(state.hash, pick.id), 2 * pick.count + (pick.timed ? 1 : 0));
    }
}

CaseStream::~CaseStream() = default;

int64_t CaseStream::size() const {
    const int64_t total = std::ssize(state_->picks);
    return total < state_->shard_index ? 0 : (total - state_->shard_index) / state_->shard_count + 1;
}

uint64_t CaseStream::hash() const {
    return state_->hash;
}

int64_t CaseStream::shard_index() const {
    return state_->shard_index;
}

int64_t CaseStream::shard_count() const {
    return state_->shard_count;
}

std::optional<Case> CaseStream::next() {
    State& state = *state_;
    if (state.taken == size()) {
        return std::nullopt;
    }
    // Shards take turns, so that each gets its share of a sweep's large cases.
    const Pick& pick = state.picks[state.shard_index - 1 + state.taken++ * state.shard_count];
    const Value keys = state.cells.keys_at(pick.cell);
    CaseBuilder builder(*state.cells.grid_of(pick.cell).op, keys);
    Case made = builder.build(builder.paddings()[pick.variant], state.seed);
    made.count = pick.count;
    made.timed = pick.timed;
    return made;
}

}  // namespace aclbench
