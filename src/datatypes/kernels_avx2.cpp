#if defined(__x86_64__)
#include "datatypes/kernels.hpp"

void vmpi::install_avx2_kernels(Kernels* table) { install_vector_kernels<32>(table); }
#endif
