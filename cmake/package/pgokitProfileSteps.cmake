# What pgokit_optimize runs during a build. A generated script sets the variables and includes this
# one, and -Dstep chooses:
#
#   start    makes room for the training's files
#   finish   turns them into the profile that the compiler reads
#   store    turns them into the stored profile
#   use      turns the stored profile into the one that the compiler reads, unless it is stale
#
# Counters know a static function by the absolute path of its source. A stored profile must serve
# every checkout, so its paths count from the project's directories instead.
cmake_policy(VERSION 3.20)

set(call "pgokit_optimize(${target})")

# Runs pgokit, and sets `status` and `answer`. An error ends the build; a gate that fails does not.
function(run_pgokit)
  execute_process(COMMAND ${pgokit} ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE answer
                  ERROR_VARIABLE said)
  # The rules cover all directories that could have sources, so most have nothing to change.
  string(REGEX REPLACE "warning: --remap-path [^\n]* changed no name[^\n]*\n" "" said "${said}")
  string(STRIP "${said}" said)
  if(NOT said STREQUAL "")
    message(NOTICE "${said}")
  endif()
  if(NOT status MATCHES "^[03]$")
    message(FATAL_ERROR "${call}: pgokit ${ARGV0} failed. ${remedy}")
  endif()
  set(status ${status} PARENT_SCOPE)
  set(answer "${answer}" PARENT_SCOPE)
endfunction()

# Sets `storing_rules` and `restoring_rules`. A project may have sources above its own directory.
function(make_path_rules)
  set(storing "--remap-path=${PROJECT_BINARY_DIR}=<build>")
  set(restoring "--remap-path=<build>=${PROJECT_BINARY_DIR}")
  set(directory ${PROJECT_SOURCE_DIR})
  set(relative .)
  while(NOT directory STREQUAL "/")
    list(APPEND storing "--remap-path=${directory}=${relative}")
    list(APPEND restoring "--remap-path=${relative}=${directory}")
    cmake_path(GET directory PARENT_PATH directory)
    cmake_path(SET relative NORMALIZE ${relative}/..)
  endwhile()
  set(storing_rules "${storing}" PARENT_SCOPE)
  set(restoring_rules "${restoring}" PARENT_SCOPE)
endfunction()

# Writes the profile of the training to `output`. The other arguments are rules for its paths.
function(collect output)
  if(is_sampled)
    list(TRANSFORM binaries PREPEND --binary= OUTPUT_VARIABLE options)
    run_pgokit(gen ${options} -o ${output} ${recordings})
  else()
    run_pgokit(merge ${ARGN} -o ${output} ${raw})
  endif()
endfunction()

# Sets `kind`.
function(require_sound file what)
  run_pgokit(check --json ${file})
  string(JSON is_sound GET "${answer}" sound)
  string(JSON kind GET "${answer}" kind)
  if(NOT is_sound)
    run_pgokit(check ${file})
    message(NOTICE "${answer}")
    message(FATAL_ERROR "${call}: ${what} is not sound. ${remedy}")
  endif()
  set(kind ${kind} PARENT_SCOPE)
endfunction()

function(require_match file)
  list(TRANSFORM binaries PREPEND --binary= OUTPUT_VARIABLE options)
  run_pgokit(check ${options} --min-match=${min_match} ${file})
  if(status EQUAL 3)
    message(NOTICE "${answer}")
    message(FATAL_ERROR "${call}: ${stored} is stale, or is of other compiler flags: under "
                        "${min_match}% of it matches the source. ${remedy}")
  endif()
  string(REGEX MATCH "[0-9.]+% of its counts match" share "${answer}")
  message(STATUS "${stored}: ${share}")
endfunction()

function(step_start)
  if(is_debug AND NOT stored STREQUAL "")
    message(FATAL_ERROR "${call}: the profile of a Debug build would not match an optimised one. "
                        "Refresh it with --config Release.")
  endif()
  file(REMOVE_RECURSE ${raw})
  file(MAKE_DIRECTORY ${raw})
endfunction()

function(step_finish)
  collect(${folder}/fresh.profdata ${unity_rules})
  if(is_sampled)
    set(remedy "Train for longer.")
    require_sound(${folder}/fresh.profdata "the profile of the training")
  endif()
  file(RENAME ${folder}/fresh.profdata ${profile})
  file(TOUCH ${header})
endfunction()

function(step_store)
  set(remedy "${stored} stays as it was.")
  make_path_rules()
  collect(${folder}/fresh.profdata ${storing_rules})
  require_sound(${folder}/fresh.profdata "the profile of the training")
  replace(${stored} ${folder}/fresh.profdata)
  message(STATUS "Stored ${stored}")
endfunction()

# Replaces `file` at a stroke. `source` may be on another file system.
function(replace file source)
  cmake_path(GET file PARENT_PATH directory)
  file(MAKE_DIRECTORY ${directory})
  file(COPY_FILE ${source} ${file}.new)
  file(RENAME ${file}.new ${file})
endfunction()

# Whether the last `use` passed, with these inputs. `stamp` holds their digest.
function(is_up_to_date result stamp digest)
  set(${result} OFF PARENT_SCOPE)
  if(NOT EXISTS ${stamp} OR NOT EXISTS ${profile} OR NOT EXISTS ${header})
    return()
  endif()
  set(inputs ${CMAKE_SCRIPT_MODE_FILE} ${pgokit})
  if(min_match GREATER 0)
    list(APPEND inputs ${binaries})
  endif()
  foreach(input IN LISTS inputs)
    if(${input} IS_NEWER_THAN ${stamp})
      return()
    endif()
  endforeach()
  file(READ ${stamp} last_digest)
  if(digest STREQUAL last_digest)
    set(${result} ON PARENT_SCOPE)
  endif()
endfunction()

function(step_use)
  if(is_debug)
    return()
  endif()
  set(remedy "Put a fresh profile there")
  if(NOT refresh STREQUAL "")
    set(remedy "Build the target ${refresh} to train a fresh one")
  endif()
  string(APPEND remedy ", or configure with -DPGOKIT_OPTIMIZE=OFF to do without.")
  if(NOT EXISTS ${stored} OR IS_DIRECTORY ${stored})
    message(FATAL_ERROR "${call}: there is no stored profile ${stored}. ${remedy}")
  endif()
  set(stamp ${folder}/checked)
  file(SHA256 ${stored} digest)
  is_up_to_date(is_done ${stamp} ${digest})
  if(is_done)
    return()
  endif()
  file(REMOVE ${stamp})

  require_sound(${stored} ${stored})
  if(is_sampled AND NOT kind STREQUAL "sample")
    message(FATAL_ERROR "${call}: ${stored} is of the kind ${kind}, and SAMPLED takes samples on "
                        "lines. ${remedy}")
  elseif(NOT is_sampled AND NOT kind MATCHES "^(cs-)?ir$")
    message(FATAL_ERROR "${call}: ${stored} is of the kind ${kind}, and without SAMPLED it must be "
                        "of -fprofile-generate. ${remedy}")
  endif()
  set(local ${folder}/stored.profdata)
  if(is_sampled)
    file(COPY_FILE ${stored} ${local})
  else()
    make_path_rules()
    run_pgokit(merge ${restoring_rules} -o ${local} ${stored})
  endif()
  if(min_match GREATER 0)
    require_match(${local})
  endif()
  if(unity_rules AND NOT is_sampled)
    run_pgokit(merge ${unity_rules} -o ${folder}/renamed.profdata ${local})
    set(local ${folder}/renamed.profdata)
  endif()

  # An edit that leaves the profile as it is must not compile every source again.
  execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files ${local} ${profile}
                  RESULT_VARIABLE differs)
  if(differs OR NOT EXISTS ${header})
    file(TOUCH ${header})
    file(RENAME ${local} ${profile})
  endif()
  file(WRITE ${stamp} ${digest})
endfunction()

cmake_language(CALL step_${step})
