#if defined(__x86_64__)
#include "datatypes/kernels.hpp"

void vmpi::install_avx512_kernels(Kernels* table) { install_vector_kernels<64>(table); }
#endif
