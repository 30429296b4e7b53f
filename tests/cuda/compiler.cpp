// A stand-in for NVRTC that compiles kernels for the host. Its "machine code" is a shared library, after its size.

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "mock.h"

namespace {

struct Program {
    std::string text;
    std::vector<std::string> empty_headers = {};
    std::vector<std::string> names = {};
    std::vector<std::string> symbols = {};
    std::string log = {};
    std::string image = {};
};

std::string contents_of(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

bool succeeds(const std::string& command) {
    return std::system(command.c_str()) == 0;  // NOLINT(bugprone-command-processor): only tests run this.
}

std::string host_text(const Program& program) {
    std::string text = program.text;
    for (size_t at = 0; (at = text.find("extern __shared__ float ")) != std::string::npos;) {
        text.replace(text.find("[]", at), 2, " = (float*)mock_thread.shared").replace(at, 24, "float* ");
    }
    for (const std::string& header : program.empty_headers) {
        const std::string line = "#include <" + header + ">";
        if (const size_t at = text.find(line); at != std::string::npos) {
            text.erase(at, line.size());
        }
    }
    const bool has_barriers = text.find("__sync") != std::string::npos || text.find("__shfl") != std::string::npos;
    text += "\n#line 1 \"__nv_name_map(1)\"\nMockKernel mock_kernels[] = {";
    for (const std::string& name : program.names) {
        text.append("MOCK_KERNEL(").append(has_barriers ? "true, " : "false, ").append(name).append("),\n");
    }
    return text + "};\n";
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
    *major = 13;
    *minor = 99;
    return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
    *count = 1;
    return 0;
}

int nvrtcGetSupportedArchs(int* architectures) {
    *architectures = 80;
    return 0;
}

int nvrtcCreateProgram(Program** program, const char* text, const char* /*name*/, int count, const char* const* headers,
                       const char* const* names) {
    *program = new Program{text};
    for (int index = 0; index < count; ++index) {
        if (*headers[index] == '\0') {
            (*program)->empty_headers.emplace_back(names[index]);
        }
    }
    return 0;
}

int nvrtcDestroyProgram(Program** program) {
    delete *program;
    return 0;
}

int nvrtcAddNameExpression(Program* program, const char* name) {
    program->names.emplace_back(name);
    return 0;
}

int nvrtcCompileProgram(Program* program, int count, const char* const* options) {
    std::string folder = "/tmp/aclbench-mock-XXXXXX";
    folder = mkdtemp(folder.data());
    std::ofstream(folder + "/source.cpp") << host_text(*program);
    std::string command = HOST_COMPILER
        " -std=c++17 -O1 -w -shared -fPIC -nostdlib -fno-exceptions -fno-strict-aliasing -include '" MOCK_FOLDER
        "/on_host.cuh'";
    for (int index = 0; index < count; ++index) {
        if (const std::string option = options[index]; option.starts_with("-D") || option.starts_with("-I")) {
            command += " '" + option + "'";
        }
    }
    const bool built = succeeds(command + " " + folder + "/source.cpp -o " + folder + "/image 2>" + folder + "/log");
    program->log = contents_of(folder + "/log");
    if (built) {
        const std::string library = contents_of(folder + "/image");
        program->image = "mock " + std::to_string(library.size()) + "\n" + library;
        const auto* kernels =
            static_cast<const MockKernel*>(dlsym(dlopen((folder + "/image").c_str(), RTLD_LAZY), "mock_kernels"));
        for (size_t index = 0; index < program->names.size(); ++index) {
            Dl_info symbol{};
            dladdr(kernels[index].address, &symbol);
            program->symbols.emplace_back(symbol.dli_sname != nullptr ? symbol.dli_sname : "a static function");
        }
    }
    return succeeds("rm -r " + folder) && built ? 0 : 6;
}

int nvrtcGetLoweredName(Program* program, const char* name, const char** symbol) {
    for (size_t index = 0; index < program->names.size(); ++index) {
        *symbol = program->names[index] == name ? program->symbols[index].c_str() : *symbol;
    }
    return 0;
}

int nvrtcGetProgramLogSize(Program* program, size_t* size) {
    *size = program->log.size();
    return 0;
}

int nvrtcGetProgramLog(Program* program, char* log) {
    program->log.copy(log, program->log.size());
    return 0;
}

int nvrtcGetCUBINSize(Program* program, size_t* size) {
    *size = program->image.size();
    return 0;
}

int nvrtcGetCUBIN(Program* program, char* image) {
    program->image.copy(image, program->image.size());
    return 0;
}
}
