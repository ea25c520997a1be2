# The toolchain of `make test-aarch64`, which puts Debian's arm64 libraries in BUILD/sysroot.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc-12)

set(SYSROOT ${CMAKE_BINARY_DIR}/sysroot CACHE PATH "The target's libraries")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SYSROOT)
set(CMAKE_SYSROOT ${SYSROOT})
# The compiler would otherwise mix in the C library that came with it, which is an older one.
set(CMAKE_C_FLAGS_INIT "-isystem =/usr/include/aarch64-linux-gnu -isystem =/usr/include \
-B${SYSROOT}/usr/lib/aarch64-linux-gnu")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)

# The oldest kind of processor, which is also the fastest to emulate.
find_program(QEMU qemu-aarch64 REQUIRED)
set(CMAKE_CROSSCOMPILING_EMULATOR ${QEMU} -cpu cortex-a53 -L ${SYSROOT})
