#pragma once

#include "session/timed_outcomes.h"
#include "tune/tuning_file.h"

namespace aclbench {

/// The search of one implementation's parameters on one case.
struct Search {
    /// With its default parameters.
    Outcome untuned;
    /// Checked twice, and confirmed to be faster than `untuned` if that passes.
    std::optional<Outcome> winner;
    /// Candidates that were wrong, crashed, hung or did not build.
    std::vector<Outcome> rejected;
    /// Combinations of values: in all, tried (the default too), and among those, refused by the kernel's own rules.
    int64_t size = 1;
    int64_t tried = 1;
    int64_t refused = 0;
    /// Of the winner over `untuned`, and of a preferred implementation over the backend's choice; otherwise 0.
    double speedup = 0;
    double lead_over_choice = 0;

    const Outcome& best() const { return winner ? *winner : untuned; }
};

/// Tunes one case on one target.
class CaseTuner {
public:
    /// `now` gives seconds, and is called between candidates.
    CaseTuner(CaseRunner& runner, const Case& tuned, size_t target, const CheckSettings& checks,
              const TimingSettings& timing, std::function<double()> now);

    /// One search for each implementation that `--impl` selects. Each tries what `known` holds for it first, and at
    /// least one candidate however late it is.
    std::vector<Search> tune(const TunedCase& known, double deadline);

private:
    void search(Search& found, const TunedCase& known, double deadline);
    /// Offers and checks it. Unless it passes, it is counted in `found`.
    std::optional<Outcome> admit(Search& found, const Variant& variant);
    /// Whether it beats the best so far in a short race. Either may fail meanwhile, and is then rejected.
    bool overtakes(Search& found, Outcome& candidate);
    void confirm_winner(Search& found);
    void prefer_fastest(std::vector<Search>& searches);
    /// The challenger's speed-up, if two separate measurements show one that is worth having.
    std::optional<double> confirmed_lead(Outcome& challenger, Outcome& incumbent);

    CaseRunner& runner_;
    const Case& case_;
    size_t target_;
    const CheckSettings& checks_;
    const TimingSettings& timing_;
    std::function<double()> now_;
};

}  // namespace aclbench
