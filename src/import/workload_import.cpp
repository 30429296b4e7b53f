#include "import/workload_import.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "sweep/resolve.h"
#include "tensor/npy.h"
#include "user/load.h"
#include "yaml/text_file.h"

namespace aclbench {
namespace {

namespace fs = std::filesystem;

bool is_existing_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

/// SOL-ExecBench keeps it beside the workloads. FlashInfer-Bench has a tree `definitions` beside the workloads' tree.
std::string find_definition(const fs::path& workloads) {
    const fs::path name = fs::path(workloads.filename()).replace_extension(".json");
    const fs::path folder = fs::absolute(workloads).lexically_normal().parent_path();
    for (const fs::path& candidate :
         {folder / name, folder / "definition.json", folder.parent_path() / "definitions" / name,
          folder.parent_path().parent_path() / "definitions" / folder.filename() / name}) {
        if (is_existing_file(candidate)) {
            return candidate;
        }
    }
    throw InputError(fmt::format("{}: its definition was not found; name it with --op FILE.json", workloads.string()));
}

const Value& field_of(const Value& mapping, std::string_view name, Value::Kind kind) {
    const Value* value = mapping.find(name);
    if (value == nullptr || !value->is(kind)) {
        throw InputError(fmt::format("the field '{}' is missing or has the wrong form", name));
    }
    return *value;
}

/// A safetensors file is the length of a JSON header, that header, and the elements. Empty if the file is not there, as
/// in a checkout without its large files, or does not hold such a tensor.
std::vector<std::byte> read_safetensor(const fs::path& workloads, const Value& input, const TensorDesc& tensor) {
    const std::string& relative = field_of(input, "path", Value::Kind::text).text();
    fs::path root = fs::absolute(workloads).parent_path();
    while (!is_existing_file(root / relative) && root != root.parent_path()) {
        root = root.parent_path();
    }
    std::ifstream file(root / relative, std::ios::binary);
    uint64_t length = 0;
    constexpr uint64_t longest_header = 100'000'000;
    if (!file.read(reinterpret_cast<char*>(&length), sizeof length) || length > longest_header) {
        return {};
    }
    std::string text(length, ' ');
    file.read(text.data(), std::ssize(text));
    const Value header = parse_json(text);
    const Value& entry =
        field_of(header, field_of(input, "tensor_key", Value::Kind::text).text(), Value::Kind::mapping);
    std::string type = lowercase(field_of(entry, "dtype", Value::Kind::text).text());
    std::erase(type, '_');
    std::ranges::replace(type, 'i', 's');
    const Dims place = field_of(entry, "data_offsets", Value::Kind::list).integers();
    if (type != dtype_name(tensor.dtype) || place.size() != 2 || place[0] < 0 || place[1] < place[0] ||
        place[1] - place[0] != tensor.dense_bytes()) {
        return {};
    }
    if (std::cmp_greater(place[1], fs::file_size(root / relative))) {  // Before memory is taken for it.
        return {};
    }
    std::vector<std::byte> items(tensor.dense_bytes());
    file.seekg(place[0], std::ios::cur).read(reinterpret_cast<char*>(items.data()), std::ssize(items));
    return file ? items : std::vector<std::byte>();
}

Value keys_of_workload(const Operator& op, const Value& workload) {
    Value keys = Value::mapping({{"op", op.name}});
    const Value& axes = field_of(workload, "axes", Value::Kind::mapping);
    const Value& inputs = field_of(workload, "inputs", Value::Kind::mapping);
    for (const Key& key : op.keys) {
        const Value* input = inputs.find(key.name);
        if (const Value* given = input != nullptr ? input->find("value") : axes.find(key.name)) {
            keys.set(key.name, *given);
        }
    }
    return keys;
}

void add_workload(const fs::path& path, const Operator& op, const Value& line, int number, const Catalogue& catalogue,
                  ImportedSweep& sweep) {
    const Value& workload = line.has("workload") ? line.at("workload") : line;
    Value keys = keys_of_workload(op, workload);
    const Case plain = resolve_case(keys, catalogue, 0);
    require(plain.validity);
    Value files = Value::mapping();
    bool lacks_data = false;
    std::vector<std::pair<const TensorDesc*, std::vector<std::byte>>> stored;
    for (const TensorDesc& tensor : plain.problem.inputs()) {
        if (const Value* input = workload.at("inputs").find(tensor.name);
            input != nullptr && input->has("tensor_key")) {
            lacks_data |= stored.emplace_back(&tensor, read_safetensor(path, *input, tensor)).second.empty();
        }
    }
    if (lacks_data) {
        // Stored tensors depend on each other, as offsets and indices do. So if one is missing, none is used.
        sweep.remark("Seeded data stands in where a safetensors file is absent or does not fit the definition");
        stored.clear();
    }
    for (const auto& [tensor, items] : stored) {
        const fs::path folder = fs::absolute(op.name + "-data");
        std::error_code ignored;
        fs::create_directory(folder, ignored);
        const std::string file = folder / fmt::format("{}-{}-{}.npy", path.stem().string(), number, tensor->name);
        write_npy(file, *tensor, items.data());
        files.set(tensor->name, file);
        sweep.remark("Stored tensors were written to " + folder.string());
    }
    if (!stored.empty()) {
        keys.set("data", files);
    }
    const Value* name = workload.find("uuid");
    sweep.add(op.name, name != nullptr && name->is(Value::Kind::text) ? name->text() : "", {keys});
}

}  // namespace

ImportedSweep import_workloads(const std::string& path, const std::string& definition, const Catalogue& catalogue) {
    std::istringstream lines(read_text_file(path));
    const std::string file = definition.empty() ? find_definition(path) : definition;
    const std::string working_folder;  // Of a temporary, GCC 13 warns falsely that the result dangles.
    const Operator& op = load_operator(file, working_folder);
    ImportedSweep sweep(catalogue, "workload");
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        if (line.find_first_not_of(" \t") == std::string::npos) {
            continue;
        }
        try {
            add_workload(path, op, parse_json(line), number, catalogue, sweep);
        } catch (const Refusal& refusal) {
            sweep.leave_out(op.name, refusal.what());
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}:{}: {}", path, number, error.what()));
        } catch (const std::logic_error&) {
            throw InputError(fmt::format("{}:{}: a field has the wrong form", path, number));
        }
    }
    return sweep;
}

}  // namespace aclbench
