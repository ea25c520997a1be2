# What `make install` puts in place. Nothing that is installed names the prefix, so the tree can be
# moved. The packages hold the component pgokit.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME pgokit)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pgokit)
set(staged ${PROJECT_BINARY_DIR}/staged)

# pgokit_path_between(VARIABLE FROM TO), for directories that are absolute or under the prefix.
function(pgokit_path_between variable from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from})
  set(${variable} ${to} PARENT_SCOPE)
endfunction()

# The command and the library.
set_target_properties(pgokit PROPERTIES EXPORT_NAME command)
set_target_properties(pgokit_shared PROPERTIES EXPORT_NAME library)
set_target_properties(pgokit_static PROPERTIES EXPORT_NAME static)
get_property(link_names GLOBAL PROPERTY PGOKIT_LINK_NAMES)
foreach(name ${link_names})
  target_link_libraries(pgokit_static INTERFACE $<INSTALL_INTERFACE:${name}>)
endforeach()
install(TARGETS pgokit pgokit_shared pgokit_static EXPORT pgokit
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/pgokit runtime/include/ TYPE INCLUDE)

# The runtime and the LLVM-named links, in a folder that no search path has.
set(private_dir ${CMAKE_INSTALL_LIBDIR}/pgokit)
pgokit_path_between(private_from_bin ${CMAKE_INSTALL_BINDIR} ${private_dir})
set_property(SOURCE src/cli/installed.c DIRECTORY src APPEND
             PROPERTY COMPILE_DEFINITIONS PGOKIT_PRIVATE_FROM_BIN="${private_from_bin}")
install(TARGETS pgokit_rt pgokit_rt_llvm18 ARCHIVE DESTINATION ${private_dir})
foreach(target ${pgokit_other_runtimes})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${target} DESTINATION ${private_dir} OPTIONAL)
endforeach()
install(FILES runtime/pgokit_rt.ld DESTINATION ${private_dir})
pgokit_path_between(bin_from_compat ${private_dir}/compat ${CMAKE_INSTALL_BINDIR})
file(MAKE_DIRECTORY ${staged}/compat)
foreach(name llvm-profdata llvm-profgen llvm-cov)
  file(CREATE_LINK ${bin_from_compat}/pgokit ${staged}/compat/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${staged}/compat DESTINATION ${private_dir})

# find_package and pkg-config.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${staged}/pgokitConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT pgokit NAMESPACE pgokit:: FILE pgokitTargets.cmake DESTINATION ${config_dir})
install(FILES ${staged}/pgokitConfigVersion.cmake DESTINATION ${config_dir})
install(DIRECTORY cmake/package/ DESTINATION ${config_dir})
set(pc_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
pgokit_path_between(include_from_pc ${pc_dir} ${CMAKE_INSTALL_INCLUDEDIR})
list(JOIN link_names " -l" private_libs)
configure_file(cmake/pgokit.pc.in ${staged}/pgokit.pc @ONLY)
install(FILES ${staged}/pgokit.pc DESTINATION ${pc_dir})

# The manual.
file(GLOB top_pages CONFIGURE_DEPENDS *.md)
install(FILES ${top_pages} TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS
        PATTERN build EXCLUDE PATTERN target EXCLUDE)

# Man pages and completion come from running the command.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Without CMAKE_CROSSCOMPILING_EMULATOR there will be no man pages or completion")
  return()
endif()
add_custom_command(
  OUTPUT ${staged}/man1/pgokit.1 ${staged}/pgokit.bash ${staged}/_pgokit ${staged}/pgokit.fish
  COMMAND ${CMAKE_COMMAND} -E rm -rf man1
  COMMAND ${CMAKE_COMMAND} -E make_directory man1
  COMMAND pgokit manual man1
  COMMAND pgokit completion bash > pgokit.bash
  COMMAND pgokit completion zsh > _pgokit
  COMMAND pgokit completion fish > pgokit.fish
  WORKING_DIRECTORY ${staged} DEPENDS pgokit COMMENT "Making man pages and completion")
add_custom_target(pgokit_manual ALL DEPENDS ${staged}/man1/pgokit.1)
install(DIRECTORY ${staged}/man1 TYPE MAN)
set(data_dir ${CMAKE_INSTALL_DATADIR})
install(FILES ${staged}/pgokit.bash DESTINATION ${data_dir}/bash-completion/completions
        RENAME pgokit)
install(FILES ${staged}/_pgokit DESTINATION ${data_dir}/zsh/site-functions)
install(FILES ${staged}/pgokit.fish DESTINATION ${data_dir}/fish/vendor_completions.d)

if(TARGET pgokit-mpi)
  # As it loads, MPICH's transport would otherwise patch mmap, which a sanitizer does too.
  add_custom_command(
    OUTPUT ${staged}/mpi/man1/pgokit-mpi.1
    COMMAND ${CMAKE_COMMAND} -E make_directory mpi/man1
    COMMAND ${CMAKE_COMMAND} -E env UCX_MEM_EVENTS=no ${CMAKE_CROSSCOMPILING_EMULATOR}
            $<TARGET_FILE:pgokit-mpi> manual mpi/man1
    WORKING_DIRECTORY ${staged} DEPENDS pgokit-mpi COMMENT "Making the man pages of pgokit-mpi")
  add_custom_target(pgokit_mpi_manual ALL DEPENDS ${staged}/mpi/man1/pgokit-mpi.1)
  install(DIRECTORY ${staged}/mpi/man1 TYPE MAN COMPONENT mpi)
endif()
