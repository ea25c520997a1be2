# The runtime for musl and for WASI. Each needs another compiler, and so is a build of its own, made
# wherever that compiler is found. `pgokit runtime-path --target=NAME` looks in the folder NAME.
option(PGOKIT_OTHER_RUNTIMES "Build the runtime for musl and WASI, if their compilers are found" ON)
set(pgokit_other_runtimes)
if(NOT PGOKIT_OTHER_RUNTIMES OR CMAKE_CROSSCOMPILING)
  return()
endif()

include(ExternalProject)
get_directory_property(warnings COMPILE_OPTIONS)
list(FILTER warnings INCLUDE REGEX "^-W")
list(JOIN warnings " " warnings)
file(GLOB_RECURSE runtime_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/*)

# pgokit_add_runtime(NAME COMPILER [CMAKE_ARGUMENT...])
function(pgokit_add_runtime name compiler)
  set(folder ${PROJECT_BINARY_DIR}/runtime-${name})
  ExternalProject_Add(
    pgokit_rt_${name} SOURCE_DIR ${PROJECT_SOURCE_DIR}/runtime PREFIX ${folder}
    BINARY_DIR ${folder}/build
    # What the environment asks of the host's compiler is not meant for this one.
    CMAKE_ARGS -DCMAKE_C_COMPILER=${compiler} -DCMAKE_C_FLAGS=${warnings} -DCMAKE_BUILD_TYPE=None
               -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER} -DCMAKE_TOOLCHAIN_FILE=
               -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY --log-level=WARNING ${ARGN}
    INSTALL_COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/${name}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different libpgokit_rt.a libpgokit_rt_llvm18.a
            ${PROJECT_BINARY_DIR}/${name})
  ExternalProject_Add_StepDependencies(pgokit_rt_${name} build ${runtime_files})
  set(pgokit_other_runtimes ${pgokit_other_runtimes} ${name} PARENT_SCOPE)
endfunction()

find_program(PGOKIT_MUSL_COMPILER NAMES musl-gcc musl-clang DOC "A C compiler for musl")
if(PGOKIT_MUSL_COMPILER)
  pgokit_add_runtime(musl ${PGOKIT_MUSL_COMPILER})
else()
  message(STATUS "Without musl-gcc there will be no runtime for musl")
endif()

# Older releases of wasi-libc are installed only under the target's first name, which Clang 22 warns
# of. Only LLVM's archiver can index wasm objects.
function(pgokit_find_wasi_tools triple_variable archiver_variable)
  execute_process(COMMAND ${PGOKIT_WASI_COMPILER} -print-prog-name=llvm-ar OUTPUT_VARIABLE archiver
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  foreach(triple wasm32-wasip1 wasm32-wasi)
    execute_process(COMMAND ${PGOKIT_WASI_COMPILER} --target=${triple} -include wasi/api.h -xc
                            -fsyntax-only /dev/null RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed AND EXISTS "${archiver}")
      set(${triple_variable} ${triple} PARENT_SCOPE)
      set(${archiver_variable} ${archiver} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

find_program(PGOKIT_WASI_COMPILER NAMES clang-22 clang DOC "A Clang that finds wasi-libc")
if(PGOKIT_WASI_COMPILER)
  pgokit_find_wasi_tools(wasi_triple wasi_archiver)
endif()
if(wasi_triple)
  string(REGEX REPLACE "llvm-ar([^/]*)$" "llvm-ranlib\\1" wasi_indexer ${wasi_archiver})
  string(APPEND warnings " -Wno-deprecated")
  pgokit_add_runtime(wasi ${PGOKIT_WASI_COMPILER} -DCMAKE_SYSTEM_NAME=Generic
                     -DCMAKE_C_COMPILER_TARGET=${wasi_triple} -DCMAKE_AR=${wasi_archiver}
                     -DCMAKE_RANLIB=${wasi_indexer})
else()
  message(STATUS "Without Clang, llvm-ar and wasi-libc there will be no runtime for WASI")
endif()
