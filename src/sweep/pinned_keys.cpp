#include "sweep/pinned_keys.h"

#include <algorithm>

#include "sweep/case_builder.h"
#include "sweep/grid.h"
#include "sweep/key_reader.h"

namespace aclbench {

struct PinnedKeys::State {
    const Operator* op = nullptr;
    std::vector<KeyChoices> pins;
};

PinnedKeys::PinnedKeys(const std::vector<std::string>& assignments, const Operator& op) {
    State state{&op, {}};
    const KeyReader reader{.op = op};
    for (const std::string& assignment : assignments) {
        const YamlNode node = parse_assignment(assignment);
        expect_key(node.keys[0], {&op}, {});
        const Key* key = find_key(op, node.keys[0].text);
        std::erase_if(state.pins, [&](const KeyChoices& pin) { return pin.key == key; });
        state.pins.push_back({key, reader.read(*key, node.items[0])});
    }
    state_ = std::make_shared<const State>(std::move(state));
}

bool PinnedKeys::pins(std::string_view key) const {
    return std::any_of(state_->pins.begin(), state_->pins.end(),
                       [&](const KeyChoices& pin) { return pin.key->name == key; });
}

void PinnedKeys::draw(Value& keys, Random& random) const {
    const auto any = [&](const Choices& values) { return values.at(random.between(0, values.size() - 1)); };
    for (const KeyChoices& pin : state_->pins) {
        keys.set(pin.key->name, any(pin.values));
    }
    // These two words depend on the other keys.
    for (const KeyChoices& pin : state_->pins) {
        if (pin.key->kind == KeyKind::permutation && keys.at(pin.key->name).is_word("all")) {
            keys.set(pin.key->name, any(all_permutations(keys.at("shape").list().size())));
        }
    }
    if (pins("padding") && keys.at("padding").is_word("edge")) {
        const Value typed = typed_keys(*state_->op, keys);
        keys.set("padding", random.pick(CaseBuilder(*state_->op, typed).paddings()));
    }
}

}  // namespace aclbench
