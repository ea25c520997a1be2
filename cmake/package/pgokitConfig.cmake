# What find_package(pgokit) gives:
#
#   pgokit::library    libpgokit.so
#   pgokit::static     libpgokit.a, which needs the libraries that pgokit is built on
#   pgokit::command    the pgokit executable
#   pgokit_optimize()  profile-guided optimisation of a target; see pgokitOptimize.cmake
#   pgokit_coverage()  a report and a gate from the CTest tests; see pgokitCoverage.cmake
include("${CMAKE_CURRENT_LIST_DIR}/pgokitTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/pgokitCommon.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/pgokitCopies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/pgokitOptimize.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/pgokitCoverage.cmake")
