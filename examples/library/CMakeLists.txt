cmake_minimum_required(VERSION 3.20)
project(pgokit_examples C)
find_package(pgokit 0.1 REQUIRED)

add_executable(hottest hottest.c)
target_link_libraries(hottest PRIVATE pgokit::library)

add_executable(refresh refresh.c)
target_link_libraries(refresh PRIVATE pgokit::static)

add_executable(covering covering.c)
target_link_libraries(covering PRIVATE pgokit::library)
