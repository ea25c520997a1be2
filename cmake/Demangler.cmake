# Takes the demangler, and nothing else, out of libc++abi.a.
#
# The rest of that archive is a C++ runtime. Linked, it would start with every run, and would clash
# with the runtime of a C++ program that uses libpgokit. So one object is copied into the library,
# with its symbols renamed: binary/demangle_cxx.c supplies its memory, its copying and its way of
# failing, and what serves only exceptions and RTTI, which it never uses, is left undefined and weak.
file(GLOB llvm_folders ${CMAKE_SYSROOT}/usr/lib/llvm-*/lib)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
if(NOT CMAKE_CROSSCOMPILING)
  file(GLOB unpacked_folders ${PROJECT_SOURCE_DIR}/unpacked/libc++abi*/usr/lib/llvm-*/lib)
endif()
find_library(libc++abi-dev_LIBRARY libc++abi.a HINTS ${unpacked_folders} PATHS ${llvm_folders})
if(NOT libc++abi-dev_LIBRARY)
  message(FATAL_ERROR "libc++abi-dev (libc++abi.a) is missing. Run 'make setup' to install it.")
endif()

# Sets `variable` to an object file that targets of the current directory can list as a source.
function(pgokit_extract_demangler variable)
  set(member cxa_demangle.cpp.o)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/cxx_demangler.o)
  set(renaming --redefine-sym=__cxa_demangle=pgo_cxx_demangle
               --redefine-sym=__abort_message=pgo_cxx_give_up --redefine-sym=memcpy=pgo_cxx_copy)
  foreach(name malloc realloc free __clang_call_terminate DW.ref.__gxx_personality_v0)
    list(APPEND renaming --redefine-sym=${name}=pgo_cxx_${name})
  endforeach()
  foreach(name _Unwind_Resume __gxx_personality_v0 __cxa_begin_catch _ZSt9terminatev _ZdlPv _ZdlPvm
               _ZTVN10__cxxabiv117__class_type_infoE _ZTVN10__cxxabiv120__si_class_type_infoE)
    list(APPEND renaming --redefine-sym=${name}=pgo_unused_${name})
  endforeach()
  # Before LLVM 20, a failed assertion calls abort_message. One run of objcopy cannot give two
  # symbols the same name.
  add_custom_command(OUTPUT ${object} DEPENDS ${libc++abi-dev_LIBRARY} VERBATIM
    COMMAND ${CMAKE_AR} x ${libc++abi-dev_LIBRARY} ${member}
    COMMAND ${CMAKE_OBJCOPY} ${renaming} ${member}
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym=abort_message=pgo_cxx_give_up
            --redefine-sym=memmove=pgo_cxx_copy --wildcard
            --weaken-symbol=pgo_unused_* ${member} ${object})
  add_custom_target(pgokit_demangler DEPENDS ${object})
  set(${variable} ${object} PARENT_SCOPE)
endfunction()
