# What pgokit_optimize and pgokit_coverage share: checks of their arguments, and the way in which
# they hand settings to the scripts that run during the build.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# `switch` is the setting with which the project builds without Clang.
function(_pgokit_require_clang call switch)
  foreach(language C CXX)
    if(CMAKE_${language}_COMPILER_LOADED AND NOT CMAKE_${language}_COMPILER_ID MATCHES "Clang")
      message(FATAL_ERROR "${call} needs Clang, and the ${language} compiler is "
                          "${CMAKE_${language}_COMPILER}. Set CMAKE_${language}_COMPILER, or "
                          "configure with -D${switch}.")
    endif()
  endforeach()
endfunction()

# These two take keywords, and read the caller's variables of cmake_parse_arguments(arg).
function(_pgokit_require_values call)
  foreach(keyword IN LISTS ARGN)
    if(keyword IN_LIST arg_KEYWORDS_MISSING_VALUES)
      message(FATAL_ERROR "${call}: ${keyword} needs a value")
    endif()
  endforeach()
endfunction()

function(_pgokit_require_percentages call)
  foreach(keyword IN LISTS ARGN)
    set(value "${arg_${keyword}}")
    if(DEFINED arg_${keyword} AND (NOT value MATCHES "^[0-9]+(\\.[0-9]+)?$" OR value GREATER 100))
      message(FATAL_ERROR "${call}: ${keyword} takes a number from 0 to 100, not '${value}'")
    endif()
  endforeach()
endfunction()

function(_pgokit_resolve_alias variable)
  if(TARGET "${${variable}}")
    get_target_property(aliased ${${variable}} ALIASED_TARGET)
    if(aliased)
      set(${variable} ${aliased} PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Generates `output`, for cmake -P. It sets `pgokit` to the command and the named variables to their
# present values, with generator expressions evaluated, and then runs `script` of this package.
function(_pgokit_generate_script output script)
  set(content "set(pgokit [==[$<TARGET_FILE:pgokit::command>]==])\n")
  foreach(name IN LISTS ARGN)
    string(APPEND content "set(${name} [==[${${name}}]==])\n")
  endforeach()
  string(APPEND content "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${script}]==])\n")
  file(GENERATE OUTPUT "${output}" CONTENT "${content}")
endfunction()

cmake_policy(POP)
