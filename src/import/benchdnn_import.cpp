// benchdnn's convolution descriptors, such as mb1ic64ih56oc64oh56kh3ph1n"name*3", and the batch files that list them.

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/arithmetic.h"
#include "base/text.h"
#include "import/imported_sweep.h"
#include "yaml/text_file.h"

namespace aclbench {
namespace {

constexpr int64_t largest_field = 1'000'000'000;

struct Descriptor {
    std::map<std::string, int64_t> fields;
    std::string name;
    int64_t count = 1;

    int64_t get(const std::string& field, int64_t fallback) const {
        return fields.contains(field) ? fields.at(field) : fallback;
    }

    /// Values that only repeat the defaults give no axis.
    bool has_axis(const std::string& axis) const {
        return get("i" + axis, 0) + get("o" + axis, 0) + get("k" + axis, 0) + get("d" + axis, 0) > 0 ||
               get("p" + axis, 0) > 0 || get("s" + axis, 1) != 1;
    }
};

void read_descriptor_name(std::string name, Descriptor& descriptor) {
    std::erase(name, '"');
    if (const size_t star = name.rfind('*'); star != std::string::npos && star + 1 < name.size() &&
                                             name.find_first_not_of("0123456789", star + 1) == std::string::npos) {
        const auto error = std::from_chars(&name[star + 1], name.data() + name.size(), descriptor.count).ec;
        require(error == std::errc() && descriptor.count >= 1 && descriptor.count <= 1'000'000,
                "the count after '*' is from 1 to 1000000");
        name.resize(star);
    }
    descriptor.name = name;
}

Descriptor parse_descriptor(const std::string& word) {
    static const std::vector<std::string> known{"g",  "mb", "ic", "oc", "id", "ih", "iw", "od", "oh", "ow", "kd",
                                                "kh", "kw", "sd", "sh", "sw", "pd", "ph", "pw", "dd", "dh", "dw"};
    const std::string lower = lowercase(word);
    Descriptor descriptor;
    for (size_t at = 0; (at = lower.find_first_not_of('_', at)) != std::string::npos;) {
        if (lower[at] == 'n' && !descriptor.fields.empty()) {
            read_descriptor_name(word.substr(at + 1), descriptor);
            break;
        }
        const size_t digits = std::min(lower.find_first_of("-0123456789", at), lower.size());
        const std::string field = lower.substr(at, std::min<size_t>(digits - at, 20));
        require(std::count(known.begin(), known.end(), field) > 0,
                "'{}' is no field of a descriptor such as mb1ic64ih56oc64kh3ph1; {}", field, suggestion(field, known));
        int64_t number = -1;
        at = std::from_chars(lower.data() + digits, lower.data() + lower.size(), number).ptr - lower.data();
        const int64_t least = field[0] == 'p' || field[0] == 'd' ? 0 : 1;
        require(number >= least && number <= largest_field, "{} needs a number from {} to {}", field, least,
                largest_field);
        require(descriptor.fields.emplace(field, number).second, "{} is repeated; give it once", field);
    }
    require(descriptor.fields.contains("ic") && descriptor.fields.contains("oc"), "it needs both ic and oc");
    return descriptor;
}

struct DescribedAxis {
    int64_t input = 1;
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;
    int64_t after = 0;
};

DescribedAxis described_axis(const Descriptor& given, const std::string& name) {
    DescribedAxis axis{given.get("i" + name, 0), given.get("k" + name, 0), given.get("s" + name, 1),
                       given.get("d" + name, 0) + 1};
    require(axis.input > 0 && axis.kernel > 0, "it needs both i{0} and k{0}", name);
    const int64_t reach = (axis.kernel - 1) * axis.dilation + 1;
    const int64_t outputs = given.get("o" + name, 0);
    const int64_t border = (outputs - 1) * axis.stride + reach - axis.input;
    axis.before = axis.after = given.get("p" + name, outputs > 0 ? border / 2 : 0);
    if (outputs == 0) {
        return axis;
    }
    // Up to stride - 1 more elements at the end are never read, so an even border is kept where it gives as many
    // outputs. A negative border means rows that are never read, which the case does without.
    const int64_t least_after = border - axis.before;
    axis.after = std::clamp(std::max<int64_t>(axis.before, 0), least_after, least_after + axis.stride - 1);
    if (axis.after != axis.before && axis.after >= 0) {
        axis.after = std::max<int64_t>(least_after, 0);
    }
    for (int64_t* side : {&axis.before, &axis.after}) {
        axis.input += std::min<int64_t>(*side, 0);
        *side = std::max<int64_t>(*side, 0);
    }
    return axis;
}

Value described_keys(const Descriptor& given) {
    require(given.has_axis("h") || given.has_axis("w"), "it needs ih and kh, or iw and kw");
    const DescribedAxis rows = given.has_axis("h") ? described_axis(given, "h") : DescribedAxis();
    const DescribedAxis columns = given.has_axis("w") ? described_axis(given, "w") : rows;
    const auto pair = [&](int64_t DescribedAxis::*member) {
        return Value::mapping({{"h", rows.*member}, {"w", columns.*member}});
    };
    const Value border = Value::mapping(
        {{"top", rows.before}, {"left", columns.before}, {"bottom", rows.after}, {"right", columns.after}});
    return Value::mapping({{"op", "conv2d"},
                           {"shape", Dims{given.get("mb", 2), given.get("ic", 0), rows.input, columns.input}},
                           {"out_channels", given.get("oc", 0)},
                           {"kernel", pair(&DescribedAxis::kernel)},
                           {"stride", pair(&DescribedAxis::stride)},
                           {"dilation", pair(&DescribedAxis::dilation)},
                           {"pad", border},
                           {"group", given.get("g", 1)}});
}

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

class BatchReader {
public:
    explicit BatchReader(ImportedSweep& sweep) : sweep_(sweep) {}

    void read_file(const std::string& path) {
        const std::string whole = read_text_file(path);
        std::string_view text = whole;
        for (int line = 1; !text.empty(); ++line) {
            const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
            const Status read = verdict_of([&] {
                for (const std::string& word : batch_words(text.substr(0, end - (text[end - 1] == '\n' ? 1 : 0)))) {
                    read_word(word, path);
                }
            });
            if (!read.ok()) {
                throw InputError(fmt::format("{}:{}: {}", path, line, read.reason()));
            }
            text.remove_prefix(end);
        }
    }

private:
    void read_word(const std::string& word, const std::string& path) {
        constexpr std::string_view include = "--batch=";
        if (word.starts_with(include)) {
            constexpr int most_files = 200;
            require(++included_ <= most_files,
                    "--batch has read {} files, which is the limit; does one include itself?", most_files);
            const auto other = std::filesystem::path(path).parent_path() / word.substr(include.size());
            std::error_code ignored;
            require(std::filesystem::is_regular_file(other, ignored), "there is no file {}", other.string());
            read_file(other);
        } else if (word.starts_with("--")) {
            sweep_.remark(fmt::format("The option {} is not applied", word.substr(0, word.find('='))));
        } else if (const Descriptor given = parse_descriptor(word); given.has_axis("d")) {
            sweep_.leave_out("convolution", "its window has 3 axes, not 1 or 2");
        } else {
            sweep_.add("convolution", given.name, {described_keys(given)}, given.count);
        }
    }

    ImportedSweep& sweep_;
    int included_ = 0;
};

}  // namespace

ImportedSweep import_benchdnn(const std::string& path, const Catalogue& catalogue) {
    ImportedSweep sweep(catalogue, "descriptor");
    BatchReader(sweep).read_file(path);
    return sweep;
}

}  // namespace aclbench
