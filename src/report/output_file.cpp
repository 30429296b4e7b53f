#include "report/output_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/status.h"

namespace aclbench {

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)),
      draft_path_(fmt::format("{}.{}.part", path_, ::getpid())),
      file_(std::fopen(draft_path_.c_str(), "wbe")) {
    check(file_ != nullptr);
}

OutputFile::~OutputFile() {
    if (file_ != nullptr) {
        std::fclose(file_);
    }
    std::remove(draft_path_.c_str());
}

void OutputFile::write(std::string_view text) {
    check(std::fwrite(text.data(), 1, text.size(), file_) == text.size());
}

void OutputFile::rewind() {
    check(std::fseek(file_, 0, SEEK_SET) == 0);
}

void OutputFile::commit() {
    check(std::fclose(std::exchange(file_, nullptr)) == 0);
    check(std::rename(draft_path_.c_str(), path_.c_str()) == 0);
}

void OutputFile::check(bool succeeded) const {
    if (!succeeded) {
        throw InputError(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
    }
}

void write_whole_file(const std::string& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
}

}  // namespace aclbench
