#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "op/case.h"

// Each function drives one parser with an input. A parser may refuse it with an InputError or a Refusal. Any other
// exception, and any report of a sanitizer, is a finding.

namespace aclbench::fuzz {

// typed_files.cpp
void sweep(const std::string& input);
void options(const std::string& input);
void pinned_keys(const std::string& input);
void backend_option(const std::string& input);
void expression(const std::string& input);
void manifest(const std::string& input);
void python_imports(const std::string& input);
void known_failures(const std::string& input);
void tuning(const std::string& input);
void tuning_option(const std::string& input);
void format_tag(const std::string& input);

// foreign_files.cpp
void model(const std::string& input);
void dimensions(const std::string& input);
void onnx_tensor(const std::string& input);
void npy(const std::string& input);
void descriptors(const std::string& input);
void definition(const std::string& input);
void workloads(const std::string& input);

// program_output.cpp
void results(const std::string& input);
void comparison(const std::string& input);
void oclgrind_log(const std::string& input);
void sanitizer_log(const std::string& input);
void cuda_source(const std::string& input);
void cuda_compilation(const std::string& input);
void ptx(const std::string& input);
void refusal(const std::string& input);
void linux_files(const std::string& input);
void worker_message(const std::string& input);

/// Changes one field of a protobuf message, at any depth, and keeps the lengths around it right.
std::string mutate_protobuf(const std::string& message, unsigned seed);

/// Splits an input at each line `====`. It gives at least `count` parts.
std::vector<std::string> parts_of(const std::string& input, size_t count);
/// Writes a file in the working folder, and returns its name.
std::string scratch_file(const std::string& name, const std::string& bytes);
/// The first case of a sweep that the program has printed, and so must read.
Case read_back(const std::string& text);

}  // namespace aclbench::fuzz
