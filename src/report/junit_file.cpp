#include "report/junit_file.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/wording.h"

namespace aclbench {

JunitFile::JunitFile(const std::string& path, const RunRecord& run) : file_(path), run_(run) {
    file_.write(opening());
}

/// Always of the same length, so that it can be written again once the counts are known.
std::string JunitFile::opening() const {
    const std::string counts = fmt::format(R"(name="aclbench" tests="{}" failures="{}" errors="{}" skipped="{}")",
                                           tests_, failures_, errors_, skipped_);
    return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0:110}>\n<testsuite {0:110}>\n",
                       counts);
}

std::string JunitFile::outcome_of(const JudgedRecord& judged) {
    const Verdict& verdict = judged.record.verdict;
    if (!judged.fails_run()) {
        if (verdict.status == CaseStatus::pass) {
            return "";
        }
        ++skipped_;
        return fmt::format(R"(<skipped message="{}: {}"/>)", badge_of(judged), xml_text(verdict.detail));
    }
    const bool is_error = verdict.status == CaseStatus::crash || verdict.status == CaseStatus::timeout;
    ++(is_error ? errors_ : failures_);
    const Finding finding = describe_result(judged);
    return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", is_error ? "error" : "failure",
                       verdict.reason == Reason::none ? lowercase(finding.badge.text) : reason_name(verdict.reason),
                       xml_text(finding.lines.empty() ? "" : finding.lines[0]),
                       xml_text(render_terminal({finding}, false)));
}

/// It leaves out the device's name and the backend's own choice of implementation, which differ from runner to runner.
std::string JunitFile::class_name(const CaseRecord& record) const {
    std::string name = record.backend;
    std::vector<const TargetRecord*> namesakes;
    for (const TargetRecord& target : run_.targets) {
        namesakes.insert(namesakes.end(), target.backend == record.backend ? 1 : 0, &target);
    }
    // Shards that ran on different machines share a selector.
    const auto own = std::ranges::find(namesakes, record.device, &TargetRecord::device);
    const auto is_picked_otherwise = [&](const TargetRecord* other) { return other->selector != (*own)->selector; };
    if (own != namesakes.end() && std::ranges::any_of(namesakes, is_picked_otherwise)) {
        name += (*own)->selector.substr(std::min((*own)->selector.rfind(':'), (*own)->selector.size()));
    }
    const Value* impl = run_.settings.find("impl");
    return impl != nullptr && impl->is_word("all") && !telling_impl(record).empty() ? name + " (" + record.impl + ")"
                                                                                    : name;
}

void JunitFile::add(const JudgedRecord& judged) {
    const CaseRecord& record = judged.record;
    ++tests_;
    // CI systems follow a test from run to run by these two names, so they must be unique.
    file_.write(fmt::format("<testcase classname=\"{}\" name=\"{} [{}]\" time=\"{:.9f}\">{}</testcase>\n",
                            xml_text(class_name(record)), xml_text(case_label(record)), xml_text(record.id),
                            record.time ? record.time->median_ns * 1e-9 : 0, outcome_of(judged)));
}

void JunitFile::finish(const Conclusion& conclusion) {
    using Word = Conclusion::Word;
    if (conclusion.word != Word::ok && conclusion.word != Word::failed) {
        const bool interrupted = conclusion.word == Word::interrupted;
        ++tests_;
        ++errors_;
        file_.write(
            fmt::format("<testcase classname=\"aclbench\" name=\"the run reaches {}\"><error type=\"{}\" "
                        "message=\"{}\"/></testcase>\n",
                        interrupted ? "its end" : "a verdict", interrupted ? "interrupted" : "undecided",
                        xml_text(conclusion.headline.text)));
    }
    file_.write("</testsuite>\n</testsuites>\n");
    file_.rewind();
    file_.write(opening());
    file_.commit();
}

}  // namespace aclbench
