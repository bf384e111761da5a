option(VMPI_BUILD_TESTS "Build the tests" OFF)
option(VMPI_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(VMPI_SANITIZE "" CACHE STRING "Sanitizers for the engine's unit tests, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out like an install, so that bin/vmpicc and bin/vmpirun work in both.
set(VMPI_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(VMPI_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(VMPI_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
set(VMPI_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

add_library(vmpi_settings INTERFACE)
target_include_directories(vmpi_settings INTERFACE ${PROJECT_SOURCE_DIR}/src)
# The stack protector reads its canary through the thread pointer, which the engine switches.
# Shadow stacks cannot follow a rank from one stack to another.
target_compile_options(vmpi_settings INTERFACE
  -Wall -Wextra -Wshadow -fvisibility=hidden -fno-stack-protector -fcf-protection=none
  $<$<BOOL:${VMPI_WARNINGS_AS_ERRORS}>:-Werror>)
if(VMPI_SANITIZE)
  target_compile_options(vmpi_settings INTERFACE
    -fsanitize=${VMPI_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(vmpi_settings INTERFACE -fsanitize=${VMPI_SANITIZE})
endif()

# vmpi_folder(NAME [DEPENDS targets...]): the current folder's sources as the library vmpi_NAME.
function(vmpi_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEPENDS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.S)
  add_library(vmpi_${name} STATIC ${sources})
  target_link_libraries(vmpi_${name} PUBLIC vmpi_settings ${arg_DEPENDS})
endfunction()
