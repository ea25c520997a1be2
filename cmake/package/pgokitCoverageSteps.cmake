# What a target of pgokit_coverage runs. A generated script sets the variables and includes this
# one. A test or a gate that fails ends the build only after all reports are written, since that is
# when they are read.
cmake_policy(VERSION 3.20)

set(failures "")

# Sets `root` to the git checkout that has the project, or else to the project's directory. Code
# hosts want paths from there.
function(find_root)
  file(REAL_PATH ${PROJECT_SOURCE_DIR} directory)
  set(root ${directory} PARENT_SCOPE)
  while(NOT directory STREQUAL "/")
    if(EXISTS ${directory}/.git)
      set(root ${directory} PARENT_SCOPE)
      return()
    endif()
    cmake_path(GET directory PARENT_PATH directory)
  endwhile()
endfunction()

# Adds to `cov` an option for each pattern, which is absolute or counts from the project.
function(add_patterns option)
  file(REAL_PATH ${PROJECT_SOURCE_DIR} project)
  foreach(pattern IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH pattern BASE_DIRECTORY ${project} NORMALIZE)
    set(is_path OFF)
    if(EXISTS ${pattern})
      file(REAL_PATH ${pattern} pattern)
      set(is_path ON)
    endif()
    cmake_path(IS_PREFIX root ${pattern} is_inside)
    if(pattern STREQUAL root)
      set(pattern *)
    elseif(is_inside)
      cmake_path(RELATIVE_PATH pattern BASE_DIRECTORY ${root})
    endif()
    if(is_path) # whose brackets are no set of characters
      string(REGEX REPLACE "[][]" "?" pattern ${pattern})
    endif()
    list(APPEND cov ${option}=${pattern})
  endforeach()
  set(cov "${cov}" PARENT_SCOPE)
endfunction()

# The change is that of the files as they were compiled, whether or not it is committed.
function(write_diff output)
  execute_process(COMMAND git merge-base --end-of-options ${PGOKIT_COVERAGE_SINCE} HEAD
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE status
                  OUTPUT_VARIABLE base OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${call}: git finds no commit that HEAD shares with "
                        "${PGOKIT_COVERAGE_SINCE}. Fetch the whole history, or correct "
                        "PGOKIT_COVERAGE_SINCE.")
  endif()
  execute_process(COMMAND git diff-index --patch --find-renames ${base} -- .
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_FILE ${output}
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(run_tests)
  set(options --output-on-failure --no-tests=error)
  if(NOT configuration STREQUAL "")
    list(APPEND options --build-config ${configuration})
  endif()
  set(ENV{LLVM_PROFILE_FILE} ${run_pattern})
  execute_process(COMMAND ${CMAKE_CTEST_COMMAND} ${options} ${arg_CTEST_OPTIONS}
                  WORKING_DIRECTORY ${tests_directory} RESULT_VARIABLE status)
  if(NOT EXISTS ${runs})
    message(FATAL_ERROR "${call}: no test of ${tests_directory} ran the project's code. Call "
                        "enable_testing() and add_test() in that directory.")
  elseif(NOT status EQUAL 0)
    set(failures ${failures} "tests failed" PARENT_SCOPE)
  endif()
endfunction()

# Prints the table, with all warnings and the verdict, and then writes each of `files` in silence.
function(report options files failure)
  execute_process(COMMAND ${cov} ${options} RESULT_VARIABLE status)
  if(status EQUAL 3)
    set(failures ${failures} "${failure}" PARENT_SCOPE)
  elseif(NOT status EQUAL 0)
    message(FATAL_ERROR "${call}: pgokit cov failed")
  endif()
  foreach(name IN LISTS files)
    set(format "")
    if(name MATCHES "\\.github$")
      set(format --format=github)
    endif()
    execute_process(COMMAND ${cov} ${options} ${format} -o ${folder}/${name}
                    RESULT_VARIABLE status ERROR_VARIABLE said)
    if(NOT status MATCHES "^[03]$")
      message(FATAL_ERROR "${call}: pgokit cov failed to write ${name}: ${said}")
    endif()
  endforeach()
endfunction()

find_root()
set(cov ${pgokit} cov ${binaries} ${runs} --root=${root} ${arg_COV_OPTIONS})
add_patterns(--include ${arg_INCLUDE})
add_patterns(--exclude ${arg_EXCLUDE})
# The build directory has generated sources, and the projects that were fetched.
cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${PROJECT_SOURCE_DIR} is_in_source)
if(NOT is_in_source)
  add_patterns(--exclude ${PROJECT_BINARY_DIR})
endif()

file(REMOVE_RECURSE ${folder})
file(MAKE_DIRECTORY ${folder})
if(NOT PGOKIT_COVERAGE_SINCE STREQUAL "")
  write_diff(${folder}/change.diff)
endif()
run_tests()
report("${gate_options}" "coverage.html;coverage.lcov;coverage.xml;coverage.md"
       "the project's coverage is too low")
if(NOT PGOKIT_COVERAGE_SINCE STREQUAL "")
  message(STATUS "The change since ${PGOKIT_COVERAGE_SINCE}:")
  set(options --diff=${folder}/change.diff)
  if(NOT arg_MIN_CHANGED_LINES STREQUAL "")
    list(APPEND options --min-lines=${arg_MIN_CHANGED_LINES})
  endif()
  report("${options}" "change.html;change.md;change.github" "the change fails its gate")
elseif(NOT arg_MIN_CHANGED_LINES STREQUAL "")
  message(STATUS "MIN_CHANGED_LINES has no change to judge: PGOKIT_COVERAGE_SINCE is not set")
endif()
message(STATUS "The reports are in ${folder}")
if(failures)
  list(JOIN failures ", and " failures)
  message(FATAL_ERROR "${call}: ${failures}")
endif()
