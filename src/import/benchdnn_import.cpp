// benchdnn's batch files: options, and descriptors of problems.

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "import/benchdnn_descriptor.h"
#include "import/imported_sweep.h"
#include "yaml/text_file.h"

namespace aclbench {
namespace {

/// The words of a line, up to a comment. Quotes keep a name whole.
std::vector<std::string> batch_words(std::string_view line) {
    std::vector<std::string> words{""};
    bool quoted = false;
    for (const char letter : line) {
        if (!quoted && letter == '#') {
            break;
        }
        quoted = quoted != (letter == '"');
        if (!quoted && (letter == ' ' || letter == '\t')) {
            words.emplace_back();
        } else {
            words.back() += letter;
        }
    }
    require(!quoted, "a '\"' is never closed");
    std::erase(words, "");
    return words;
}

struct BatchWord {
    std::string text;
    int line;
};

/// A backslash at the end of a word, or alone after it, joins it to the next word.
std::vector<BatchWord> words_of_batch_file(const std::string& path) {
    const std::string whole = read_text_file(path);
    std::vector<BatchWord> words;
    bool continues = false;
    std::string_view text = whole;
    for (int line = 1; !text.empty(); ++line) {
        const size_t end = std::min(text.find('\n'), text.size());
        std::vector<std::string> found;
        if (const Status read = verdict_of([&] { found = batch_words(text.substr(0, end)); }); !read.ok()) {
            throw InputError(fmt::format("{}:{}: {}", path, line, read.reason()));
        }
        for (const std::string& word : found) {
            if (words.empty() || (!continues && word != "\\")) {
                words.push_back({"", line});
            }
            continues = word.ends_with('\\');
            words.back().text += word.substr(0, word.size() - (continues ? 1 : 0));
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    std::erase_if(words, [](const BatchWord& word) { return word.text.empty(); });
    return words;
}

/// A shape list does not name its driver, so its first descriptor decides.
std::string likely_driver(const Descriptor& given) {
    const bool has_window = std::ranges::any_of(given.fields, [](const auto& field) { return field.first[0] == 'k'; });
    return has_window && !given.fields.contains("oc") ? "--pool" : has_window ? "--conv" : "--ip";
}

class BatchReader {
public:
    explicit BatchReader(ImportedSweep& sweep) : sweep_(sweep) {}

    void read_file(const std::string& path) {
        for (const BatchWord& word : words_of_batch_file(path)) {
            if (const Status read = verdict_of([&] { read_word(word.text, path); }); !read.ok()) {
                throw InputError(fmt::format("{}:{}: {}", path, word.line, read.reason()));
            }
        }
    }

private:
    void read_word(const std::string& word, const std::string& path) {
        static const std::set<std::string> drivers{"--conv", "--pool", "--ip", "--matmul"};
        static const std::set<std::string> other_drivers{
            "--binary",  "--bnorm",      "--brgemm", "--concat",  "--deconv",  "--eltwise",
            "--gnorm",   "--graph",      "--lnorm",  "--lrn",     "--prelu",   "--reduction",
            "--reorder", "--resampling", "--rnn",    "--shuffle", "--softmax", "--sum"};
        const std::string option = word.substr(0, word.find('='));
        const std::string value = word.substr(std::min(option.size() + 1, word.size()));
        if (option == "--batch") {
            include(std::filesystem::path(path).parent_path() / value);
        } else if (drivers.contains(word) || other_drivers.contains(word)) {
            driver_ = word;
        } else if (option == "--alg" || word == "--reset") {
            algorithms_ = value;
        } else if (word.starts_with("--")) {
            sweep_.remark(fmt::format("The option {} is not applied", option));
        } else if (other_drivers.contains(driver_)) {
            sweep_.leave_out(driver_, "only the problems of --conv, --ip, --matmul and --pool are read");
        } else {
            add(parse_descriptor(word));
        }
    }

    void include(const std::filesystem::path& other) {
        constexpr int most_files = 200;
        require(++included_ <= most_files, "--batch has read {} files, which is the limit; does one include itself?",
                most_files);
        std::error_code ignored;
        require(std::filesystem::is_regular_file(other, ignored), "there is no file {}", other.string());
        read_file(other);
    }

    void add(const Descriptor& given) {
        driver_ = driver_.empty() && given.shapes.empty() ? likely_driver(given) : driver_;
        if (!given.shapes.empty() || driver_ == "--matmul") {
            bool copies_operand = false;
            sweep_.add("matmul", given.name, {matmul_keys(given, copies_operand)}, given.count);
            if (copies_operand) {
                sweep_.remark("Where a matmul broadcasts an operand, its case has a copy for each matrix");
            }
        } else if (driver_ == "--pool") {
            add_pooling(given);
        } else if (driver_ == "--ip") {
            sweep_.add("inner product", given.name, {inner_product_keys(given)}, given.count);
        } else {
            sweep_.add("convolution", given.name, {convolution_keys(given)}, given.count);
            if (!algorithms_.empty()) {
                sweep_.remark("The option --alg is not applied");
            }
        }
    }

    void add_pooling(const Descriptor& given) {
        static const std::map<std::string, std::string> long_names{{"pooling_max", "max"},
                                                                   {"pooling_avg_exclude_padding", "avg_np"},
                                                                   {"pooling_avg_include_padding", "avg_p"},
                                                                   {"", "max"}};
        std::vector<Value> cases;
        for (size_t start = 0; start <= algorithms_.size();) {
            const size_t end = std::min(algorithms_.find(',', start), algorithms_.size());
            std::string name = lowercase(algorithms_.substr(start, end - start));
            name = long_names.contains(name) ? long_names.at(name) : name;
            require(name == "max" || name == "avg_np" || name == "avg_p",
                    "--alg is '{}', but a pooling takes max, avg_np or avg_p", name);
            cases.push_back(pooling_keys(given)
                                .set("mode", name == "max" ? "max" : "avg")
                                .set("count_include_pad", name == "avg_p"));
            start = end + 1;
        }
        // oneDNN allows windows that lie wholly in the border, and its own lists have some.
        if (const Status added = verdict_of([&] { sweep_.add("pooling", given.name, cases, given.count); });
            !added.ok()) {
            sweep_.leave_out("pooling", added.reason());
        }
    }

    ImportedSweep& sweep_;
    int included_ = 0;
    std::string driver_;
    /// The value of `--alg`.
    std::string algorithms_;
};

}  // namespace

ImportedSweep import_benchdnn(const std::string& path, const Catalogue& catalogue) {
    ImportedSweep sweep(catalogue, "descriptor");
    BatchReader(sweep).read_file(path);
    return sweep;
}

}  // namespace aclbench
