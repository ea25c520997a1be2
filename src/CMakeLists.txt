# Every folder but cli/ is the library.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
list(REMOVE_ITEM library_sources ${cli_sources})

# A file named *_avx2.c or *_avx512.c is compiled for that instruction set, and is only entered
# after base/cpu.h has found it. On other targets its #if leaves it empty.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB_RECURSE avx2_sources CONFIGURE_DEPENDS *_avx2.c)
  file(GLOB_RECURSE avx512_sources CONFIGURE_DEPENDS *_avx512.c)
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2")
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS
                              "-mavx512f;-mavx512bw;-mavx512vl")
endif()

add_library(pgokit_objects OBJECT ${library_sources})
set_target_properties(pgokit_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                C_VISIBILITY_PRESET hidden)
target_include_directories(pgokit_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(pgokit_objects PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64
                                                 PGOKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(pgokit_objects PUBLIC pgokit_dependencies)

add_library(pgokit_static STATIC)
add_library(pgokit_shared SHARED)
foreach(library pgokit_static pgokit_shared)
  target_link_libraries(${library} PUBLIC pgokit_objects)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME pgokit
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
target_link_options(pgokit_shared PRIVATE LINKER:--exclude-libs,ALL)

add_executable(pgokit ${cli_sources})
target_link_libraries(pgokit PRIVATE pgokit_static)
target_link_options(pgokit PRIVATE LINKER:--as-needed)
set_target_properties(pgokit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
foreach(name llvm-profdata llvm-profgen)
  file(CREATE_LINK ../pgokit ${PROJECT_BINARY_DIR}/compat/${name} SYMBOLIC)
endforeach()
