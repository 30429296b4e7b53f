#include "results/results_reader.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/hash.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "results/record_format.h"

namespace aclbench {
namespace {

bool line_has_type(const Value& line, std::string_view type) {
    const Value* found = line.find("type");
    return found != nullptr && found->is_word(type);
}

}  // namespace

std::string results_path(const std::string& folder) {
    return std::filesystem::path(folder) / "results.jsonl";
}

uint64_t result_key(const CaseRecord& record) {
    uint64_t key = 0;
    for (const std::string* part : {&record.id, &record.backend, &record.device, &record.impl}) {
        key = hash_combine(key, hash_bytes(*part));
    }
    return key;
}

ResultsReader::ResultsReader(const std::string& run) {
    std::error_code ignored;
    path_ = std::filesystem::is_directory(run, ignored) ? results_path(run) : run;
    file_.open(path_, std::ios::binary);
    if (!file_) {
        throw InputError(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
    }
    std::optional<Value> header = next_line();
    if (!header || !line_has_type(*header, "run")) {
        throw InputError(fmt::format("{} is not a results file: it does not start with a line of type \"run\"", path_));
    }
    try {
        run_ = decode_run(std::move(*header));
    } catch (const InputError& error) {
        refuse(error.what());
    }
    line_stop_ = bytes_read_;
}

std::optional<CaseRecord> ResultsReader::next() {
    while (std::optional<Value> line = next_line()) {
        if (line_has_type(*line, "run")) {
            refuse("a second run starts here; merge runs with `aclbench report RUN... --out DIR`");
        }
        if (line_has_type(*line, "case") || line_has_type(*line, "model")) {
            CaseRecord record;
            try {
                record = decode_case(std::move(*line));
            } catch (const InputError& error) {
                refuse(error.what());
            }
            if (is_repeat(record)) {
                ++repeated_lines_;
                continue;
            }
            complete_ = false;
            line_start_ = bytes_read_ - static_cast<int64_t>(line_.size()) - 1;
            line_stop_ = bytes_read_;
            return record;
        }
        if (line_has_type(*line, "end")) {
            const Value* written = line->find("cases");
            complete_ = written == nullptr || !written->is(Value::Kind::integer) ||
                        written->integer() <= std::ssize(line_of_result_);
        }
    }
    return std::nullopt;
}

bool ResultsReader::is_repeat(const CaseRecord& record) {
    const std::string_view text = std::string_view(line_).substr(0, line_.rfind('}'));
    const SeenLine line{std::hash<std::string_view>()(text), line_number_};
    const auto [first, is_new] = line_of_result_.try_emplace(result_key(record), line);
    if (first->second.hash != line.hash) {
        refuse(fmt::format("case {} on {} is repeated from line {}, with another result; delete the line that is wrong",
                           record.id, record.backend, first->second.number));
    }
    return !is_new;
}

std::string ResultsReader::repetition_warning() const {
    return fmt::format("{} has {}; each result is counted once", path_, plural(repeated_lines_, "repeated line"));
}

CaseRecord ResultsReader::case_at(int64_t start) {
    file_.clear();
    if (!std::getline(file_.seekg(start), line_)) {
        throw InputError(fmt::format("cannot read {} a second time", path_));
    }
    return decode_case(parse_json(line_));
}

std::optional<Value> ResultsReader::next_line() {
    while (std::getline(file_, line_)) {
        ++line_number_;
        bytes_read_ += static_cast<int64_t>(line_.size()) + 1;
        if (line_.find_first_not_of(" \t\r") == std::string::npos) {
            continue;
        }
        try {
            return parse_json(line_);
        } catch (const InputError& error) {
            const bool torn = file_.peek() == std::ifstream::traits_type::eof();
            if (!torn) {
                refuse(line_number_ == 1 ? "this is not a results file of JSON lines in UTF-8" : error.what());
            }
        }
    }
    if (file_.bad()) {
        throw InputError(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
    }
    return std::nullopt;
}

void ResultsReader::refuse(const std::string& cause) const {
    throw InputError(fmt::format("{}:{}: {}", path_, line_number_, cause));
}

}  // namespace aclbench
