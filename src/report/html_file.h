#pragma once

#include <string>
#include <unordered_map>

#include "report/document.h"
#include "report/judged_run.h"
#include "report/output_file.h"

namespace aclbench {

/// report.html: the records as data, and the script of page/ that shows them. page/data.js reads what this writes.
class HtmlFile {
public:
    HtmlFile(const std::string& path, const RunRecord& run);

    void add(const JudgedRecord& judged);
    /// `summary` is also what a viewer that runs no scripts shows.
    void finish(const Targets& targets, const Phrase& conclusion, const std::vector<Phrase>& caveats,
                const Document& summary);

private:
    /// Numbers distinct values, so that the page holds each once.
    class Pool {
    public:
        template <class Describe>
        size_t index_of(const std::string& key, Describe describe);
        std::string json() const { return '[' + items_ + ']'; }

    private:
        std::unordered_map<std::string, size_t> indexes_;
        std::string items_;
    };

    size_t text_index(const std::string& text);
    std::string keys_json(const Value& mapping);
    Value rare_fields(const JudgedRecord& judged);

    OutputFile file_;
    const RunRecord& run_;
    Pool texts_;
    Pool keys_;
    int64_t failures_ = 0;
    int64_t others_ = 0;
    const char* separator_ = "";
};

}  // namespace aclbench
