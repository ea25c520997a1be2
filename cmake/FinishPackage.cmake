# CPack runs this on the installed tree, just before it packs it.
cmake_minimum_required(VERSION 3.20)
set(root ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

# Another project's code travels with its licence.
function(add_licence tree owner)
  configure_file(${tree}/usr/share/doc/${owner}/copyright ${root}/share/doc/pgokit/licences/${owner}
                 COPYONLY)
endfunction()

function(add_licence_of_owner pattern)
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" owner ${owner})
  add_licence("" ${owner})
endfunction()

function(add_licence_of library)
  if(library MATCHES "^(.*/unpacked/([^/]+))/usr/lib/") # by scripts/setup
    add_licence(${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
  else()
    file(REAL_PATH ${library} library)
    cmake_path(GET library FILENAME name)
    add_licence_of_owner("*/${name}")
  endif()
endfunction()

function(set_search_path file path)
  execute_process(COMMAND patchelf --set-rpath ${path} ${file} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Every library but the C library's own goes into the tree, and is found relative to its user.
function(bundle_libraries)
  set(bin ${root}/${CPACK_PGOKIT_BINDIR})
  set(lib ${root}/${CPACK_PGOKIT_LIBDIR})
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${bin}/pgokit RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^(libc|libm|libdl|libpthread|librt)\\.so" "^ld-")
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    configure_file(${library} ${lib}/pgokit/bundled/${name} COPYONLY)
    set_search_path(${lib}/pgokit/bundled/${name} $ORIGIN)
    add_licence_of(${library})
  endforeach()
  file(RELATIVE_PATH lib_from_bin ${bin} ${lib})
  set_search_path(${bin}/pgokit $ORIGIN/${lib_from_bin}/pgokit/bundled)
  set_search_path(${lib}/libpgokit.so.${CPACK_PACKAGE_VERSION} $ORIGIN/pgokit/bundled)
endfunction()

add_licence_of_owner("*/include/xxhash.h") # its code is compiled in
foreach(archive ${CPACK_PGOKIT_ARCHIVES})
  add_licence_of(${archive})
endforeach()
if(CPACK_GENERATOR STREQUAL "TGZ")
  bundle_libraries()
elseif(CPACK_GENERATOR STREQUAL "DEB")
  # Under /usr, Debian's zsh looks only here.
  file(RENAME ${root}/share/zsh/site-functions ${root}/share/zsh/vendor-completions)
endif()
