/* A ticket is a sequence number that the GPU will write to mapped memory, so a late result of
 * earlier work can never end a later wait. */
#ifndef SML_TICKET_H
#define SML_TICKET_H

#include <stdint.h>

typedef struct sml_ticket {
    const uint32_t *cell;
    uint32_t number;
} sml_ticket;

/* In counts that wrap. */
static inline bool sml_ticket_reached(const sml_ticket *ticket) {
    return (int32_t)(__atomic_load_n(ticket->cell, __ATOMIC_ACQUIRE) - ticket->number) >= 0;
}

#endif
