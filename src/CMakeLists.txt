# Every folder but cli/ and mpi/ is the library.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.c)
list(REMOVE_ITEM library_sources ${cli_sources} ${mpi_sources})

# A file named *_avx2.c or *_avx512.c is compiled for that instruction set, and is only entered
# after base/cpu.h has found it. On other targets its #if leaves it empty.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB_RECURSE avx2_sources CONFIGURE_DEPENDS *_avx2.c)
  file(GLOB_RECURSE avx512_sources CONFIGURE_DEPENDS *_avx512.c)
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi")
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS
                              "-mavx512f;-mavx512bw;-mavx512vl")
endif()

# What code inside the project compiles and links with. Users of the library see none of it.
add_library(pgokit_internals INTERFACE)
target_include_directories(pgokit_internals INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(pgokit_internals INTERFACE _GNU_SOURCE _FILE_OFFSET_BITS=64
                                                      PGOKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(pgokit_internals INTERFACE pgokit_dependencies)

add_library(pgokit_objects OBJECT ${library_sources})
set_target_properties(pgokit_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                C_VISIBILITY_PRESET hidden)
target_link_libraries(pgokit_objects PRIVATE pgokit_internals)
include(${PROJECT_SOURCE_DIR}/cmake/Page.cmake)
pgokit_embed_page(pgokit_objects report ${CMAKE_CURRENT_SOURCE_DIR}/analysis/report/page
                  data.js change.js tree.js layout.js zoom.js graph.js functions.js lines.js
                  detail.js summary.js main.js)
pgokit_embed_page(pgokit_objects coverage ${CMAKE_CURRENT_SOURCE_DIR}/analysis/cov/page
                  data.js file.js folders.js columns.js tree.js listing.js line.js summary.js
                  main.js)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
set(assets ${CMAKE_CURRENT_SOURCE_DIR}/coverage/show/assets)
pgokit_embed_text(pgokit_objects coverage/show/markup.h pgo_cov_style_sheet ${assets}/style.css)
pgokit_embed_text(pgokit_objects coverage/show/markup.h pgo_cov_script ${assets}/control.js)
pgokit_extract_demangler(demangler)
add_dependencies(pgokit_objects pgokit_demangler)

add_library(pgokit_static STATIC $<TARGET_OBJECTS:pgokit_objects> ${demangler})
target_link_libraries(pgokit_static INTERFACE $<BUILD_INTERFACE:pgokit_internals>)

# The soname changes only if a released function does; see api/exports.map.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
add_library(pgokit_shared SHARED $<TARGET_OBJECTS:pgokit_objects> ${demangler})
target_link_libraries(pgokit_shared PRIVATE pgokit_dependencies)
target_link_options(pgokit_shared PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
set_target_properties(pgokit_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                               LINK_DEPENDS ${exports})

set_target_properties(pgokit_static pgokit_shared PROPERTIES OUTPUT_NAME pgokit
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The command line. An executable adds its list of commands and main().
list(FILTER cli_sources EXCLUDE REGEX "/cli/commands\\.c$")
add_library(pgokit_cli STATIC ${cli_sources})
target_link_libraries(pgokit_cli PUBLIC pgokit_static)
add_subdirectory(mpi)

add_executable(pgokit cli/commands.c)
target_link_libraries(pgokit PRIVATE pgokit_cli)
target_link_options(pgokit PRIVATE LINKER:--as-needed)
set_target_properties(pgokit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
foreach(name llvm-profdata llvm-profgen llvm-cov)
  file(CREATE_LINK ../pgokit ${PROJECT_BINARY_DIR}/compat/${name} SYMBOLIC)
endforeach()
