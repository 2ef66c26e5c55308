# find_package(Farside) gives the library Farside::shmem and the launcher Farside::oshrun.

if(TARGET Farside::shmem)
  return()
endif()

# The tree may have moved, or be reached through a link such as /lib.
get_filename_component(_farside_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_farside_prefix "${_farside_prefix}/../../.." ABSOLUTE)

# The flags are those of the wrappers.
add_library(Farside::shmem SHARED IMPORTED)
set_target_properties(Farside::shmem PROPERTIES
  IMPORTED_LOCATION "${_farside_prefix}/lib/libfarside.so.1"
  IMPORTED_SONAME libfarside.so.1
  INTERFACE_INCLUDE_DIRECTORIES "${_farside_prefix}/include/farside"
  INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX>:-pthread>"
  INTERFACE_LINK_LIBRARIES "m;-pthread")

add_executable(Farside::oshrun IMPORTED)
set_target_properties(Farside::oshrun PROPERTIES IMPORTED_LOCATION "${_farside_prefix}/bin/oshrun")

unset(_farside_prefix)
