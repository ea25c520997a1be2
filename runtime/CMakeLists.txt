# The profile runtime. It builds on its own too, for any target:
#
#   cmake -S runtime -B build-arm64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc
cmake_minimum_required(VERSION 3.20)
project(pgokit_rt LANGUAGES C)

file(GLOB sources CONFIGURE_DEPENDS core/*.c merge/*.c)
list(FILTER sources EXCLUDE REGEX "/version\\.c$")
# Without an operating system there is only the core.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  file(GLOB hosted_sources CONFIGURE_DEPENDS hosted/*.c)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
elseif(CMAKE_SYSTEM_NAME STREQUAL "WASI" OR CMAKE_C_COMPILER_TARGET MATCHES "-wasi")
  file(GLOB hosted_sources CONFIGURE_DEPENDS wasi/*.c)
  # No instruction that an older linker or engine lacks.
  add_compile_options(-mcpu=mvp)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
# The runtime goes into other people's programs, so sanitizers, profiling and hardening that were
# asked of the pgokit command must not reach it. No flag undoes --coverage.
string(REGEX REPLACE " (--coverage|-fcoverage-|-fprofile-|-fcs-profile-)[^ ]*" "" CMAKE_C_FLAGS
       " ${CMAKE_C_FLAGS}")
add_compile_options(-Os -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-stack-protector
                    -fno-sanitize=all -fno-lto -U_FORTIFY_SOURCE)
# Every program pays for the runtime's size. Take these where the compiler has them.
include(CheckCCompilerFlag)
# Its own compiler must not sign .comment, which tells the program's: see hosted/producer.h.
foreach(flag -Oz -fno-plt -fno-ident)
  string(MAKE_C_IDENTIFIER "HAS${flag}" has_flag)
  check_c_compiler_flag(${flag} ${has_flag})
  if(${has_flag})
    add_compile_options(${flag})
  endif()
endforeach()
# Few programs call what is in these, so their imports are bound lazily, at no cost to the rest.
if(HAS_fno_plt)
  set_source_files_properties(hosted/object.c hosted/paths.c PROPERTIES COMPILE_OPTIONS -fplt)
endif()
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -ffreestanding)

add_library(pgokit_rt_objects OBJECT ${sources} ${hosted_sources})
add_library(pgokit_rt STATIC core/version.c $<TARGET_OBJECTS:pgokit_rt_objects>)
add_library(pgokit_rt_llvm18 STATIC core/version.c $<TARGET_OBJECTS:pgokit_rt_objects>)
target_compile_definitions(pgokit_rt_llvm18 PRIVATE PGO_RT_ASSUMED_VERSION=9)
set_target_properties(pgokit_rt pgokit_rt_llvm18 PROPERTIES ARCHIVE_OUTPUT_DIRECTORY
                                                            ${CMAKE_BINARY_DIR})
configure_file(pgokit_rt.ld ${CMAKE_BINARY_DIR}/pgokit_rt.ld COPYONLY)
