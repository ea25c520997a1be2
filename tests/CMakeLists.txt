# The folders mirror those of src/, and each file is one CTest test, named ROOM/SUBJECT. A C file
# calls the library through cmocka; a Python file runs the built commands through pytest.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

function(test_name source variable)
  string(REGEX REPLACE "/test_(.*)\\.[a-z]+$" "/\\1" name ${source})
  set(${variable} ${name} PARENT_SCOPE)
endfunction()

file(GLOB c_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${c_tests})
  test_name(${source} name)
  string(REPLACE / _ program test_${name})
  add_executable(${program} ${source})
  target_include_directories(${program} PRIVATE .)
  target_link_libraries(${program} PRIVATE pgokit_static ${CMOCKA_LIBRARY})
  add_test(NAME ${name} COMMAND ${program})
endforeach()

# The tests start our programs by their paths. Under an emulator those lead to scripts.
set(programs ${PROJECT_BINARY_DIR})
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(programs ${PROJECT_BINARY_DIR}/emulated)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " qemu)
  foreach(path pgokit compat/llvm-profdata compat/llvm-profgen compat/llvm-cov
               tests/starved_pgokit tests/dump_binary tests/dump_profile tests/dump_trace
               tests/covering)
    file(GENERATE OUTPUT ${programs}/${path}
         CONTENT "#!/bin/sh\nexec ${qemu} -0 \"$0\" '${PROJECT_BINARY_DIR}/${path}' \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
endif()

file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(source ${python_tests})
  test_name(${source} name)
  add_test(NAME ${name} COMMAND ${PYTEST} tests/${source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PGOKIT_BUILD=${programs})
endforeach()

foreach(tool dump_binary dump_profile dump_trace)
  add_executable(${tool} tools/${tool}.c)
  target_link_libraries(${tool} PRIVATE pgokit_static)
endforeach()

# Only to hold the examples to our warnings and linter; test_install.py links and runs them.
file(GLOB library_examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/library/*.c)
add_library(library_examples OBJECT ${library_examples})
target_include_directories(library_examples PRIVATE ${PROJECT_SOURCE_DIR}/include)

add_executable(covering ${PROJECT_SOURCE_DIR}/examples/library/covering.c)
target_link_libraries(covering PRIVATE pgokit_static)

# The command, with an allocator that fails on request.
add_executable(starved_pgokit tools/starve.c ${PROJECT_SOURCE_DIR}/src/cli/commands.c)
target_link_libraries(starved_pgokit PRIVATE pgokit_cli)

add_subdirectory(fuzz)
