#pragma once

#include <map>
#include <string>
#include <vector>

#include "op/case.h"
#include "op/catalogue.h"

namespace aclbench {

/// Collects the layers of a network as cases, and keeps account of what became of each.
class ImportedSweep {
public:
    /// `noun` is what the source calls a layer: "node".
    ImportedSweep(const Catalogue& catalogue, std::string noun) : catalogue_(catalogue), noun_(std::move(noun)) {}

    /// Adds all of a layer's cases. If any is invalid it adds none, and throws Refusal.
    void add(const std::string& kind, const std::string& name, const std::vector<Value>& cases, int64_t count = 1);
    void leave_out(const std::string& kind, const std::string& reason);
    void remark(const std::string& text);

    bool empty() const { return cases_.empty(); }
    std::vector<std::string> summary(const std::string& source) const;
    /// A sweep file, with the summary as its first comment.
    std::string to_yaml(const std::string& source) const;

private:
    const Catalogue& catalogue_;
    std::string noun_;
    std::vector<Value> cases_;
    std::map<uint64_t, size_t> position_of_id_;
    std::map<std::string, int64_t> imported_;
    /// By reason, then by kind.
    std::map<std::string, std::map<std::string, int64_t>> left_out_;
    std::vector<std::string> remarks_;
};

/// Each of `dimensions` is `NAME=N`. Both throw InputError.
ImportedSweep import_onnx(const std::string& path, const std::vector<std::string>& dimensions,
                          const Catalogue& catalogue);
ImportedSweep import_benchdnn(const std::string& path, const Catalogue& catalogue);

/// By its name, or else by its first byte.
bool looks_like_onnx(const std::string& path);

}  // namespace aclbench
