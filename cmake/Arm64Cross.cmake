# The toolchain of the preset `arm64`: Debian's cross compiler, with Debian's arm64 libraries unpacked in the build folder.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

# The folder has no C library headers, so it is a place to search and not the compiler's own root.
set(ARM_SYSROOT ${CMAKE_BINARY_DIR}/sysroot CACHE PATH "Filled by scripts/arm-sysroot.sh")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARM_SYSROOT)
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../scripts/arm-sysroot.sh ${ARM_SYSROOT} COMMAND_ERROR_IS_FATAL ANY)
set(CMAKE_FIND_ROOT_PATH ${ARM_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
