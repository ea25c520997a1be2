#   CC=clang cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(primes C)
find_package(pgokit REQUIRED)

add_subdirectory(divide)
add_executable(primes main.c)
target_link_libraries(primes PRIVATE divide)

pgokit_optimize(primes LIBRARIES divide TRAIN 100 TRAIN 1000)
