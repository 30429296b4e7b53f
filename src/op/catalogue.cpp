#include "op/catalogue.h"

#include <algorithm>

#include "base/text.h"
#include "op/user_operator.h"

namespace aclbench {

const CatalogueEntry* Catalogue::find(std::string_view op) const {
    for (const CatalogueEntry& entry : entries) {
        if (entry.op->name == op) {
            return &entry;
        }
    }
    for (const CatalogueEntry* entry : user_operators()) {
        if (entry->op->name == op) {
            return entry;
        }
    }
    return nullptr;
}

std::vector<std::string> Catalogue::names() const {
    std::vector<std::string> all;
    all.reserve(entries.size());
    for (const CatalogueEntry& entry : entries) {
        all.push_back(entry.op->name);
    }
    for (const CatalogueEntry* entry : user_operators()) {
        all.push_back(entry->op->name);
    }
    return all;
}

std::string Catalogue::advice_on(std::string_view typed) const {
    const std::string word = bare_word(typed);
    std::vector<std::string> meanings;
    for (const CatalogueEntry& entry : entries) {
        std::vector<std::string> parts = entry.op->known_as;
        parts.push_back(entry.op->name);
        if (std::ranges::any_of(parts, [&](const std::string& part) { return word.find(part) != std::string::npos; })) {
            meanings.push_back(fmt::format("'{}'", entry.op->name));
        }
        // Other frameworks have an operator for each value of a key that must be given.
        for (const Key& key : entry.op->keys) {
            const auto value = std::ranges::find(key.words, word, bare_word);
            if (key.kind == KeyKind::choice && key.fallback.is(Value::Kind::null) && value != key.words.end()) {
                meanings.push_back(fmt::format("'{}' with {}: {}", entry.op->name, key.name, *value));
            }
        }
    }
    return meanings.empty() ? suggestion(typed, names()) : fmt::format("did you mean {}?", join(meanings, ", or "));
}

}  // namespace aclbench
