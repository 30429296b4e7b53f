#include "results/results_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>

#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "results/record_format.h"
#include "results/results_reader.h"
#include "results/run_differences.h"

namespace aclbench {
namespace {

std::string target_list(const RunRecord& run) {
    std::vector<std::string> names;
    names.reserve(run.targets.size());
    for (const TargetRecord& target : run.targets) {
        // Without times, a cluster may give the rest of a shard to another kind of node.
        const bool is_alone = std::ranges::count(run.targets, target.backend, &TargetRecord::backend) == 1;
        names.push_back(is_alone && !run.has_setting("timed") ? target.backend
                                                              : target.backend + " on " + target.device);
    }
    std::sort(names.begin(), names.end());
    return join(names, " and ");
}

void require_same_run(const std::string& folder, const RunRecord& stored, const RunRecord& wanted) {
    // As the file would hold it, where bytes that are not UTF-8 have been replaced.
    const RunRecord run = decode_run(parse_json(to_json(encode_run(wanted))));
    std::vector<std::string> differences = work_differences(stored, run);
    std::ranges::move(kernel_differences(stored, run, !run.has_setting("timed")), std::back_inserter(differences));
    if (stored.shard_index != run.shard_index || stored.shard_count != run.shard_count) {
        differences.push_back(fmt::format("shard {}/{}, not {}/{}", stored.shard_index, stored.shard_count,
                                          run.shard_index, run.shard_count));
    }
    if (run.has_setting("timed") && stored.threads != run.threads) {
        differences.push_back(fmt::format("--threads {}, not {}", stored.threads, run.threads));
    }
    if (target_list(stored) != target_list(run)) {
        differences.push_back(fmt::format("the backends {}, not {}", target_list(stored), target_list(run)));
    }
    if (!differences.empty()) {
        throw InputError(fmt::format("cannot resume {}: its run has {}. It was started as: {}", folder,
                                     join(differences, "; "), stored.command));
    }
}

/// Whether the records of one case lack a target that they were timed against. Such a case is run again whole, because
/// times from two sessions give no fair ratio.
bool is_partial_comparison(const std::vector<CaseRecord>& records, const RunRecord& run) {
    std::set<std::pair<std::string, std::string>> targets;
    for (const CaseRecord& record : records) {
        targets.emplace(record.backend, record.device);
    }
    const bool has_baseline = std::ranges::any_of(
        run.targets, [](const TargetRecord& target) { return target.role == TargetRecord::Role::baseline; });
    return has_baseline && !targets.empty() && targets.size() < run.targets.size();
}

}  // namespace

void create_folder(const std::string& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) {
        throw InputError(fmt::format("cannot create the folder {}: {}", folder, error.message()));
    }
}

struct ResultsWriter::State {
    std::string path;
    int descriptor = -1;
    int first_error = 0;
    StatusCounts counts;

    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        if (descriptor >= 0) {
            ::close(descriptor);
        }
    }

    void open_and_lock(const std::string& folder) {
        create_folder(folder);
        path = results_path(folder);
        descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
        check(descriptor >= 0);
        // Any other error comes from a file system without locks, as some clusters have.
        if (::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            throw InputError(fmt::format("another run is writing to {}", folder));
        }
    }

    /// After one error every later call fails too, so that no line can follow a torn one.
    void check(bool succeeded) {
        if (!succeeded && first_error == 0) {
            first_error = errno;
        }
        if (first_error != 0) {
            throw InputError(fmt::format("cannot write {}: {}", path, std::strerror(first_error)));
        }
    }

    int64_t size() const { return ::lseek(descriptor, 0, SEEK_END); }

    void write(std::string_view bytes) {
        check(true);
        while (!bytes.empty()) {
            const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
            check(written >= 0 || errno == EINTR);
            bytes.remove_prefix(std::max<ssize_t>(written, 0));
        }
    }

    void write_line(const Value& line) { write(to_json(line) + '\n'); }

    /// Whether the file holds nothing but a part of a first line.
    bool never_started() const {
        constexpr std::string_view opening = R"({"type":"run")";
        std::ifstream file(path, std::ios::binary);
        std::string line;
        return size() == 0 ||
               (std::getline(file, line).eof() && (line.starts_with(opening) || opening.starts_with(line)));
    }

    /// Keeps the file up to the newline that is, or should be, the byte before `stop`.
    void keep_lines_before(int64_t stop) {
        const bool lacks_newline = stop > size();
        check(::ftruncate(descriptor, std::min(stop, size())) == 0);
        write(lacks_newline ? "\n" : "");
    }
};

ResultsWriter::ResultsWriter(std::unique_ptr<State> state) : state_(std::move(state)) {}
ResultsWriter::ResultsWriter(ResultsWriter&&) noexcept = default;
ResultsWriter::~ResultsWriter() = default;

ResultsWriter ResultsWriter::start(const std::string& folder, const RunRecord& run) {
    auto state = std::make_unique<State>();
    state->open_and_lock(folder);
    if (state->size() > 0) {
        throw InputError(
            fmt::format("{} already holds a run; choose another folder, delete it, or if it was interrupted add "
                        "--resume to its `run`",
                        folder));
    }
    state->write_line(encode_run(run));
    return ResultsWriter(std::move(state));
}

ResultsWriter ResultsWriter::resume(const std::string& folder, const RunRecord& run,
                                    const std::function<void(const CaseRecord&)>& on_kept) {
    auto state = std::make_unique<State>();
    state->open_and_lock(folder);
    if (state->never_started()) {
        state->keep_lines_before(0);
        state->write_line(encode_run(run));
        return ResultsWriter(std::move(state));
    }
    ResultsReader reader(state->path);
    require_same_run(folder, reader.run(), run);
    if (reader.run().known_failures.empty()) {
        fmt::print(stderr, "aclbench: warning: {} has no fingerprints, so a changed kernel cannot be noticed\n",
                   state->path);
    }
    std::vector<CaseRecord> last_case;
    int64_t last_case_start = 0;
    const auto keep_last_case = [&] {
        for (const CaseRecord& record : std::exchange(last_case, {})) {
            state->counts.add(record.verdict.status);
            on_kept(record);
        }
    };
    while (std::optional<CaseRecord> record = reader.next()) {
        if (last_case.empty() || last_case.back().id != record->id) {
            keep_last_case();
            last_case_start = reader.line_start();
        }
        last_case.push_back(std::move(*record));
    }
    if (is_partial_comparison(last_case, run)) {
        state->keep_lines_before(last_case_start);
    } else {
        keep_last_case();
        state->keep_lines_before(reader.line_stop());
    }
    return ResultsWriter(std::move(state));
}

void ResultsWriter::append(const CaseRecord& record) {
    state_->write_line(encode_case(record));
    state_->counts.add(record.verdict.status, record.model ? 0 : 1);
}

void ResultsWriter::finish() {
    // A network file system reports a full disk only when a descriptor is closed. Closing a copy keeps the lock.
    const auto flush = [this] { state_->check(::close(::fcntl(state_->descriptor, F_DUPFD_CLOEXEC, 0)) == 0); };
    flush();
    state_->write_line(encode_end(state_->counts));
    flush();
}

}  // namespace aclbench
