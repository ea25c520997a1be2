# One CTest test for each file: unit/ calls the library through cmocka, cli/ runs the built
# commands through pytest.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pgokit_static ${CMOCKA_LIBRARY})
  add_test(NAME unit/${name} COMMAND ${name})
endforeach()

# The tests start our programs by their paths. Under an emulator those lead to scripts.
set(programs ${PROJECT_BINARY_DIR})
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(programs ${PROJECT_BINARY_DIR}/emulated)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " qemu)
  foreach(path pgokit compat/llvm-profdata compat/llvm-profgen tests/starved_pgokit
               tests/dump_binary tests/dump_profile tests/dump_trace)
    file(GENERATE OUTPUT ${programs}/${path}
         CONTENT "#!/bin/sh\nexec ${qemu} -0 \"$0\" '${PROJECT_BINARY_DIR}/${path}' \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
endif()

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(source ${cli_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME cli/${name} COMMAND ${PYTEST} ${source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT PGOKIT_BUILD=${programs})
endforeach()

add_executable(dump_binary unit/dump_binary.c)
target_link_libraries(dump_binary PRIVATE pgokit_static)
add_executable(dump_trace unit/dump_trace.c)
target_link_libraries(dump_trace PRIVATE pgokit_static)
add_executable(dump_profile unit/dump_profile.c)
target_link_libraries(dump_profile PRIVATE pgokit_static)

# Only to hold the examples to our warnings and linter; test_install.py links and runs them.
file(GLOB library_examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/library/*.c)
add_library(library_examples OBJECT ${library_examples})
target_include_directories(library_examples PRIVATE ${PROJECT_SOURCE_DIR}/include)

# The command, with an allocator that fails on request.
add_executable(starved_pgokit unit/starve.c ${PROJECT_SOURCE_DIR}/src/cli/commands.c)
target_link_libraries(starved_pgokit PRIVATE pgokit_cli)

add_subdirectory(fuzz)
