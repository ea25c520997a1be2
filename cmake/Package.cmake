# What `make package` builds with CPack: a .deb, and a tarball that brings its own libraries.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};pgokit;pgokit;/")
set(CPACK_MONOLITHIC_INSTALL ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_FILE_NAME pgokit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "data toolchain of profile-guided optimisation and coverage")
set(CPACK_PACKAGE_DESCRIPTION "Merges, inspects and converts the profiles of Clang and Rust.
It takes the command lines of llvm-profdata, llvm-profgen and llvm-cov,
and comes with a C library and a profile runtime.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/FinishPackage.cmake)
set(CPACK_PGOKIT_BINDIR ${CMAKE_INSTALL_BINDIR})
set(CPACK_PGOKIT_LIBDIR ${CMAKE_INSTALL_LIBDIR})
set(CPACK_PGOKIT_ARCHIVES ${libiberty-dev_LIBRARY} ${libc++abi-dev_LIBRARY})

set(CPACK_DEBIAN_PACKAGE_MAINTAINER "pgokit" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libdebuginfod1)
include(CPack)
