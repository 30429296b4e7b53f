#include "op/catalogue.h"

namespace aclbench {

const CatalogueEntry* Catalogue::find(std::string_view op) const {
    for (const CatalogueEntry& entry : entries) {
        if (entry.op->name() == op) {
            return &entry;
        }
    }
    return nullptr;
}

std::vector<std::string> Catalogue::names() const {
    std::vector<std::string> all;
    all.reserve(entries.size());
    for (const CatalogueEntry& entry : entries) {
        all.push_back(entry.op->name());
    }
    return all;
}

}  // namespace aclbench
