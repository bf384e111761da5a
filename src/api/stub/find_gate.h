#ifndef VMPI_API_STUB_FIND_GATE_H
#define VMPI_API_STUB_FIND_GATE_H

#include "api/gate.h"

/* The gate of this rank image, or else of an engine that it loads. Exits if there is neither. */
const struct vmpi_gate* vmpi_find_gate(void);

#endif
