#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace aclbench {

/// A file that appears under its name only once it is whole. Every function throws InputError if it cannot write.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void write(std::string_view text);
    /// Later writes replace bytes from the start of the file.
    void rewind();
    void commit();

private:
    void check(bool succeeded) const;

    std::string path_;
    std::string draft_path_;
    std::FILE* file_;
};

void write_whole_file(const std::string& path, std::string_view text);

}  // namespace aclbench
