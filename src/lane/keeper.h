/* The one thread of a device. It keeps jobs armed and signals descriptors, and sleeps between. */
#ifndef SML_KEEPER_H
#define SML_KEEPER_H

#include <pthread.h>

#include "base/clock.h"
#include "smlane.h"

#define SML_CLOSING UINT64_MAX

typedef struct sml_chore {
    struct sml_chore *next;
    /* Returns when it is next due, or SML_NEVER. If it is left when the layout closes, it is run
     * once more, with SML_CLOSING as the time. */
    uint64_t (*run)(void *argument, uint64_t now);
    void *argument;
    uint64_t due;
} sml_chore;

typedef struct sml_keeper {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool running;
    sml_chore *chores;
} sml_keeper;

#define SML_KEEPER_INITIALIZER                                                                     \
    {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}

smlane_status sml_keeper_add(sml_keeper *keeper, sml_chore *chore);
/* Once this returns, the keeper no longer touches the chore. It need not have been added. */
void sml_keeper_remove(sml_keeper *keeper, sml_chore *chore);
void sml_keeper_stop(sml_keeper *keeper);

#endif
