# Coverage of a project by its CTest tests, with Clang.
#
#   pgokit_coverage(<name>
#                   [INCLUDE <pattern>...] [EXCLUDE <pattern>...]  from the project's directory
#                   [MIN_LINES <percent>] [MIN_FUNCTIONS <percent>] [MIN_BRANCHES <percent>]
#                   [MIN_MCDC <percent>]           gates on the whole project
#                   [MIN_CHANGED_LINES <percent>]  one on what changed since PGOKIT_COVERAGE_SINCE
#                   [CTEST_OPTIONS <option>...] [COV_OPTIONS <option>...]
#                   [DEPENDS <target>...])         what the tests need and `all` does not build
#
# It does nothing without -DPGOKIT_COVERAGE=ON. With that, all targets of the project count, and the
# target <name> builds them, runs the tests of this directory and below, writes reports to
# <name>-report and applies the gates. pgokitCoverageSteps.cmake is what it runs.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(pgokit_coverage name)
  option(PGOKIT_COVERAGE "Instrument the project for the targets of pgokit_coverage" OFF)
  set(PGOKIT_COVERAGE_SINCE "" CACHE STRING
      "The git revision, such as origin/main, from which pgokit_coverage counts a change")
  set(call "pgokit_coverage(${name})")
  set(gates MIN_LINES MIN_FUNCTIONS MIN_BRANCHES MIN_MCDC MIN_CHANGED_LINES)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "${gates}"
                        "INCLUDE;EXCLUDE;CTEST_OPTIONS;COV_OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${call}: expected a keyword before '${arg_UNPARSED_ARGUMENTS}'. The first "
                        "argument is the name of the target to add.")
  endif()
  _pgokit_require_values("${call}" ${gates})
  _pgokit_require_percentages("${call}" ${gates})
  if(NOT PGOKIT_COVERAGE)
    return()
  endif()
  _pgokit_require_clang("${call}" PGOKIT_COVERAGE=OFF)
  if(CMAKE_CURRENT_BINARY_DIR MATCHES "%")
    message(FATAL_ERROR "${call}: an instrumented program cannot write to "
                        "${CMAKE_CURRENT_BINARY_DIR}, as it takes '%' for the start of a field. "
                        "Use a build directory without one.")
  endif()

  set(gate_options "")
  foreach(unit lines functions branches mcdc)
    string(TOUPPER MIN_${unit} keyword)
    if(DEFINED arg_${keyword})
      list(APPEND gate_options --min-${unit}=${arg_${keyword}})
    endif()
  endforeach()
  if(DEFINED arg_MIN_MCDC)
    _pgokit_require_mcdc("${call}")
    set_property(DIRECTORY ${PROJECT_BINARY_DIR} PROPERTY PGOKIT_MCDC ON)
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}-report)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-$<CONFIG>.cmake)
  add_custom_target(${name} COMMAND ${CMAKE_COMMAND} -P ${script} VERBATIM USES_TERMINAL
                    COMMENT "Running the tests for ${name}")
  set_property(TARGET ${name} PROPERTY PGOKIT_EXTRA_TARGETS ${arg_DEPENDS})
  set(runs ${folder}/runs)
  set(run_pattern ${runs}/%p-%m.profraw)
  set(binaries "$<GENEX_EVAL:$<TARGET_PROPERTY:${name},PGOKIT_BINARIES>>")
  set(configuration $<CONFIG>)
  set(tests_directory ${CMAKE_CURRENT_BINARY_DIR})
  _pgokit_generate_script(${script} pgokitCoverageSteps.cmake call folder runs run_pattern binaries
                          configuration tests_directory gate_options arg_MIN_CHANGED_LINES
                          arg_INCLUDE arg_EXCLUDE arg_CTEST_OPTIONS arg_COV_OPTIONS
                          PGOKIT_COVERAGE_SINCE PROJECT_SOURCE_DIR PROJECT_BINARY_DIR)
  # The project has all its targets only at its end.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${PROJECT_BINARY_DIR}]==]
                                           CALL _pgokit_finish_coverage ${name}
                                           [==[${run_pattern}]==])")
endfunction()

function(_pgokit_require_mcdc call)
  foreach(language C CXX)
    if(CMAKE_${language}_COMPILER_LOADED AND CMAKE_${language}_COMPILER_VERSION VERSION_LESS 18)
      message(FATAL_ERROR "${call}: MIN_MCDC needs Clang 18, and ${CMAKE_${language}_COMPILER} is "
                          "${CMAKE_${language}_COMPILER_VERSION}")
    endif()
  endforeach()
endfunction()

# Appends to `targets` those of a directory and below, and to `built` those of them that `all` has.
function(_pgokit_list_targets directory is_excluded)
  get_directory_property(own_targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  list(APPEND targets ${own_targets})
  foreach(target IN LISTS own_targets)
    get_property(says_itself TARGET ${target} PROPERTY EXCLUDE_FROM_ALL SET)
    get_property(is_left_out TARGET ${target} PROPERTY EXCLUDE_FROM_ALL)
    if(NOT says_itself)
      set(is_left_out ${is_excluded})
    endif()
    if(NOT is_left_out)
      list(APPEND built ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    get_directory_property(child_is_excluded DIRECTORY ${child} EXCLUDE_FROM_ALL)
    if(is_excluded)
      set(child_is_excluded ON)
    endif()
    _pgokit_list_targets(${child} "${child_is_excluded}")
  endforeach()
  set(targets "${targets}" PARENT_SCOPE)
  set(built "${built}" PARENT_SCOPE)
endfunction()

function(_pgokit_finish_coverage name run_pattern)
  set(targets "")
  get_property(built TARGET ${name} PROPERTY PGOKIT_EXTRA_TARGETS)
  _pgokit_list_targets(${CMAKE_CURRENT_SOURCE_DIR} OFF)
  foreach(target IN LISTS targets)
    _pgokit_instrument_for_coverage(${target} ${run_pattern})
  endforeach()
  foreach(target IN LISTS built)
    _pgokit_resolve_alias(target)
    add_dependencies(${name} ${target})
    # An archive also has the code that no test links.
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(EXECUTABLE|STATIC|SHARED|MODULE)")
      set_property(TARGET ${name} APPEND PROPERTY PGOKIT_BINARIES $<TARGET_FILE:${target}>)
    endif()
  endforeach()
endfunction()

function(_pgokit_instrument_for_coverage target run_pattern)
  get_target_property(type ${target} TYPE)
  get_property(is_done TARGET ${target} PROPERTY PGOKIT_IS_INSTRUMENTED)
  if(is_done OR type MATCHES "^(UTILITY|INTERFACE_LIBRARY)$")
    return()
  endif()
  set_property(TARGET ${target} PROPERTY PGOKIT_IS_INSTRUMENTED ON)
  # The pattern is for a test that clears its environment. Threads would lose increments, and an
  # archive of LTO's bitcode has no mapping to read.
  set(flags -fprofile-instr-generate=${run_pattern} -fcoverage-mapping -fprofile-update=atomic
            -fno-lto)
  get_directory_property(counts_mcdc PGOKIT_MCDC)
  if(counts_mcdc)
    list(APPEND flags -fcoverage-mcdc)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>")
  if(type MATCHES "^(STATIC|OBJECT)")
    target_link_options(${target} INTERFACE $<BUILD_INTERFACE:-fprofile-instr-generate>)
  else()
    # The build id tells whose run a profile is.
    target_link_options(${target} PRIVATE -fprofile-instr-generate LINKER:--build-id)
  endif()
endfunction()

cmake_policy(POP)
