add_library(divide STATIC divide.c)
target_include_directories(divide PUBLIC .)
