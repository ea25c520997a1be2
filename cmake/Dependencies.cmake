# The target pgokit_dependencies: every library that libpgokit is built on. The global property
# PGOKIT_LINK_NAMES has their names, for users of the installed archive.
add_library(pgokit_dependencies INTERFACE)

find_package(Threads REQUIRED)
target_link_libraries(pgokit_dependencies INTERFACE Threads::Threads m)
set_property(GLOBAL PROPERTY PGOKIT_LINK_NAMES pthread m)

# pgokit_require(PACKAGE HEADER [LIBRARY]), where PACKAGE is Debian's name for it.
function(pgokit_require package header)
  find_path(${package}_INCLUDE ${header})
  if(ARGN)
    find_library(${package}_LIBRARY ${ARGN})
    set_property(GLOBAL APPEND PROPERTY PGOKIT_LINK_NAMES ${ARGN})
  endif()
  if(NOT ${package}_INCLUDE OR (ARGN AND NOT ${package}_LIBRARY))
    message(FATAL_ERROR "${package} (${header}) is missing. Run 'make setup' to install it.")
  endif()
  target_include_directories(pgokit_dependencies SYSTEM INTERFACE ${${package}_INCLUDE})
  target_link_libraries(pgokit_dependencies INTERFACE ${${package}_LIBRARY})
endfunction()

pgokit_require(libdeflate-dev libdeflate.h deflate)
pgokit_require(libiberty-dev libiberty/demangle.h iberty)
pgokit_require(libxxhash-dev xxhash.h)
pgokit_require(libyaml-dev yaml.h yaml)
pgokit_require(libzstd-dev zstd.h zstd)
pgokit_require(libzydis-dev Zydis/Zydis.h Zydis)
include(${CMAKE_CURRENT_LIST_DIR}/Demangler.cmake)
