# pgokit-mpi is built where MPI is installed. -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves it out.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(pgokit-mpi main.c transport.c)
  target_link_libraries(pgokit-mpi PRIVATE pgokit_cli MPI::MPI_C)
  target_link_options(pgokit-mpi PRIVATE LINKER:--as-needed)
  set_target_properties(pgokit-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS pgokit-mpi COMPONENT mpi)
endif()
