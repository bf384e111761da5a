vmpi_folder(datatypes DEPENDS vmpi_support vmpi_headers)

# A reduction's bits must not depend on whether the CPU fuses a multiplication with an addition.
# The kernels spell out their vectors, so the vectorizer would only bloat their scalar tails.
set_source_files_properties(reduction.cpp kernels_avx2.cpp kernels_avx512.cpp
  PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=off;-fno-tree-vectorize")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_property(SOURCE kernels_avx2.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx2)
  set_property(SOURCE kernels_avx512.cpp APPEND PROPERTY COMPILE_OPTIONS
    -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()
