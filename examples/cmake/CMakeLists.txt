#   CC=clang cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
#   CC=clang cmake -B covered -DPGOKIT_COVERAGE=ON && cmake --build covered --target coverage
cmake_minimum_required(VERSION 3.20)
project(primes C)
find_package(pgokit REQUIRED)

add_subdirectory(divide)
add_executable(primes main.c)
target_link_libraries(primes PRIVATE divide)

pgokit_optimize(primes LIBRARIES divide TRAIN 100 TRAIN 1000)

enable_testing()
add_test(NAME below_100 COMMAND primes 100)
set_tests_properties(below_100 PROPERTIES PASS_REGULAR_EXPRESSION "^25\n")
pgokit_coverage(coverage MIN_LINES 80 MIN_CHANGED_LINES 90)
