/* The twins of smlane_device.h's smlane_wire_* functions: change both together. An array with a
 * word for each lane stands for a warp's registers. */
#ifndef FAKE_WIRE_H
#define FAKE_WIRE_H

#include "fake_cuda.h"

static_assert(SMLANE_WIRE_VERSION == 1, "the twins follow this version of the protocol");

typedef uint32_t wire_data[SMLANE_WIRE_WORDS];
typedef uint64_t wire_words[SMLANE_WIRE_WORDS];

bool wire_look(const smlane_port *port, uint32_t ticket, wire_words words);
void wire_strip_tags(const wire_words words, wire_data data);
bool wire_take(const smlane_port *port, smlane_wire_shift *shift, wire_data data);
void wire_answer(const smlane_port *port, smlane_wire_shift *shift, const wire_data data);

#endif
