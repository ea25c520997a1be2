# Profile-guided optimisation of an executable with Clang, as part of its build.
#
#   pgokit_optimize(<target>
#                   [TRAIN <argument>...]...  runs the instrumented program with these arguments
#                   [COMMAND <word>...]...    runs any command, which starts that program itself:
#                                             $<TARGET_FILE:<target>_instrumented>
#                   [LIBRARIES <target>...]   the project's own libraries to optimise with it
#                   [DEPENDS <file or target>...]  what the training reads
#                   [WORKING_DIRECTORY <directory>])
#
# Call it in the directory that creates <target>. It adds <target>_instrumented, a copy of the
# target that counts, and <target>_profile, which trains that and merges what it wrote. <target> is
# then compiled with the profile. A change to a source or to one of DEPENDS repeats these steps.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(pgokit_optimize target)
  set(call "pgokit_optimize(${target})")
  get_target_property(type ${target} TYPE)
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT type STREQUAL "EXECUTABLE" OR NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "${call}: the target must be an executable of this directory")
  endif()
  foreach(language C CXX)
    if(CMAKE_${language}_COMPILER_LOADED AND NOT CMAKE_${language}_COMPILER_ID MATCHES "Clang")
      message(FATAL_ERROR "${call} needs Clang, and the ${language} compiler is "
                          "${CMAKE_${language}_COMPILER}. Set CMAKE_${language}_COMPILER.")
    endif()
  endforeach()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" WORKING_DIRECTORY "TRAIN;COMMAND;LIBRARIES;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${call}: expected TRAIN or COMMAND before '${arg_UNPARSED_ARGUMENTS}'")
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.pgo/$<CONFIG>)
  _pgokit_training_commands(runs ${target}_instrumented ${folder}/raw ${ARGN})
  if(NOT runs)
    message(FATAL_ERROR "${call}: say how to train it, with TRAIN or COMMAND")
  endif()
  # No generator makes objects depend on a file of one target alone. A header that every source
  # includes, and that is touched with the profile, does so through the compiler's depfiles.
  add_custom_command(
    OUTPUT ${folder}/${target}.profdata ${folder}/trained.h
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}/raw
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}/raw
    ${runs}
    COMMAND pgokit::command merge -o ${folder}/${target}.profdata ${folder}/raw
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}/trained.h
    DEPENDS ${target}_instrumented ${arg_DEPENDS}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
    COMMENT "Training ${target}" VERBATIM)
  add_custom_target(${target}_profile DEPENDS ${folder}/${target}.profdata)

  # The copies are made last, so that they have all that this directory gives the originals.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _pgokit_add_copies
                                           [[${folder}]] ${target} ${arg_LIBRARIES})")
endfunction()

# Sets `result` to a COMMAND for each TRAIN and COMMAND among the remaining arguments.
function(_pgokit_training_commands result program raw_folder)
  set(start COMMAND ${CMAKE_COMMAND} -E env LLVM_PROFILE_FILE=${raw_folder}/%m-%p.profraw)
  set(commands "")
  set(in_command OFF)
  foreach(word IN LISTS ARGN)
    if(word MATCHES "^(TRAIN|COMMAND)$")
      set(in_command ON)
      list(APPEND commands ${start})
      if(word MATCHES "^TRAIN$")
        list(APPEND commands ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
      endif()
    elseif(word MATCHES "^(LIBRARIES|DEPENDS|WORKING_DIRECTORY)$")
      set(in_command OFF)
    elseif(in_command)
      list(APPEND commands "${word}")
    endif()
  endforeach()
  set(${result} "${commands}" PARENT_SCOPE)
endfunction()

function(_pgokit_add_copies folder program)
  set(originals "")
  foreach(name ${program} ${ARGN})
    _pgokit_resolve_alias(name)
    list(APPEND originals ${name})
  endforeach()
  foreach(original ${originals})
    _pgokit_copy_target(${original} "${originals}")
    # The original gives the warnings.
    target_compile_options(${original}_instrumented PRIVATE
                           "$<$<COMPILE_LANGUAGE:C,CXX>:-fprofile-generate;-w>")
    target_link_options(${original}_instrumented PRIVATE -fprofile-generate)
    set(use -fprofile-use=${folder}/${program}.profdata --include=${folder}/trained.h)
    target_compile_options(${original} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${use}>")
    add_dependencies(${original} ${program}_profile)
  endforeach()
endfunction()

function(_pgokit_resolve_alias variable)
  if(TARGET ${${variable}})
    get_target_property(aliased ${${variable}} ALIASED_TARGET)
    if(aliased)
      set(${variable} ${aliased} PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Makes <original>_instrumented, which links the copy of each of `originals` in its place.
function(_pgokit_copy_target original originals)
  set(copy ${original}_instrumented)
  get_target_property(type ${original} TYPE)
  if(TARGET ${copy})
    message(FATAL_ERROR "pgokit_optimize: ${original} can follow only one program's profile")
  elseif(type STREQUAL "EXECUTABLE")
    add_executable(${copy} EXCLUDE_FROM_ALL)
  elseif(type MATCHES "^(STATIC|SHARED|OBJECT)_LIBRARY$")
    add_library(${copy} ${CMAKE_MATCH_1} EXCLUDE_FROM_ALL)
  else()
    message(FATAL_ERROR "pgokit_optimize: ${original} is no static, shared or object library")
  endif()
  _pgokit_copy_sources(${original} ${copy} "${originals}")

  set(properties COMPILE_FLAGS LINK_FLAGS LINKER_LANGUAGE DEFINE_SYMBOL ENABLE_EXPORTS BUILD_RPATH
                 UNITY_BUILD INTERPROCEDURAL_OPTIMIZATION VISIBILITY_INLINES_HIDDEN AUTOMOC AUTORCC
                 AUTOUIC)
  foreach(name STANDARD STANDARD_REQUIRED EXTENSIONS VISIBILITY_PRESET)
    list(APPEND properties C_${name} CXX_${name})
  endforeach()
  foreach(name COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES
               SYSTEM_INCLUDE_DIRECTORIES PRECOMPILE_HEADERS POSITION_INDEPENDENT_CODE LINK_DEPENDS
               LINK_DIRECTORIES LINK_LIBRARIES LINK_OPTIONS)
    list(APPEND properties ${name} INTERFACE_${name})
  endforeach()
  foreach(property ${properties})
    get_property(value TARGET ${original} PROPERTY ${property})
    if(property MATCHES "LINK_LIBRARIES$")
      _pgokit_use_copies(value "${originals}")
    endif()
    if(NOT "${value}" STREQUAL "")
      set_property(TARGET ${copy} PROPERTY ${property} "${value}")
    endif()
  endforeach()
  get_property(value TARGET ${original} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  _pgokit_use_copies(value "${originals}")
  if(value)
    add_dependencies(${copy} ${value})
  endif()
  get_property(value TARGET ${original} PROPERTY DEFINE_SYMBOL)
  if(type STREQUAL "SHARED_LIBRARY" AND NOT value)
    string(MAKE_C_IDENTIFIER ${original}_EXPORTS value)
    set_property(TARGET ${copy} PROPERTY DEFINE_SYMBOL ${value})
  endif()
endfunction()

# The original may be of another directory, and the properties of sources belong to directories.
function(_pgokit_copy_sources original copy originals)
  get_target_property(home ${original} SOURCE_DIR)
  get_property(sources TARGET ${original} PROPERTY SOURCES)
  _pgokit_use_copies(sources "${originals}")
  if(home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    set_property(TARGET ${copy} PROPERTY SOURCES "${sources}")
    return()
  endif()
  foreach(source IN LISTS sources)
    if(EXISTS "${home}/${source}")
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${home} NORMALIZE)
    endif()
    set_property(TARGET ${copy} APPEND PROPERTY SOURCES "${source}")
    foreach(property COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES
                     HEADER_FILE_ONLY LANGUAGE)
      if(IS_ABSOLUTE "${source}")
        get_property(value SOURCE "${source}" TARGET_DIRECTORY ${original} PROPERTY ${property})
        if(NOT "${value}" STREQUAL "")
          set_property(SOURCE "${source}" PROPERTY ${property} "${value}")
        endif()
      endif()
    endforeach()
  endforeach()
endfunction()

# In the list named `variable`, replaces each of `originals` with its copy: alone, or as the last
# argument of a generator expression such as $<LINK_ONLY:name> or $<TARGET_OBJECTS:name>.
function(_pgokit_use_copies variable originals)
  set(result "")
  foreach(item IN LISTS ${variable})
    if(item MATCHES "^(\\$<.*[^:]:)?(([A-Za-z0-9_.+-]|::)+)(>*)$")
      set(before "${CMAKE_MATCH_1}")
      set(name ${CMAKE_MATCH_2})
      set(after "${CMAKE_MATCH_4}")
      _pgokit_resolve_alias(name)
      if(name IN_LIST originals)
        set(item "${before}${name}_instrumented${after}")
      endif()
    endif()
    list(APPEND result "${item}")
  endforeach()
  set(${variable} "${result}" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
