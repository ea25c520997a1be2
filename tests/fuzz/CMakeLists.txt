# The whole command, with libFuzzer's main in place of its own. It needs Clang: see `make fuzz`.
set(commands ${PROJECT_SOURCE_DIR}/src/cli/commands.c)
set_source_files_properties(${commands} PROPERTIES COMPILE_OPTIONS
                            "-Dmain=pgokit_main;-Wno-missing-prototypes")
add_executable(fuzz EXCLUDE_FROM_ALL fuzz.c ${commands})
target_link_libraries(fuzz PRIVATE pgokit_cli)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
foreach(name pgo_source_load mmap64 munmap madvise libdeflate_crc32)
  target_link_options(fuzz PRIVATE LINKER:--wrap=${name})
endforeach()
