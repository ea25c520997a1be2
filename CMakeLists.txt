cmake_minimum_required(VERSION 3.20)
project(pgokit VERSION 0.1.0 LANGUAGES C)

option(PGOKIT_TESTS "Build the tests" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wformat=2 -Wundef -Wno-missing-field-initializers)
# A fused multiply and add rounds once, so results would depend on the processor. GCC fuses none in
# standard C.
add_compile_options($<$<C_COMPILER_ID:Clang>:-ffp-contract=off>)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
add_subdirectory(src)
add_subdirectory(runtime)
include(cmake/OtherRuntimes.cmake)
include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(PGOKIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
