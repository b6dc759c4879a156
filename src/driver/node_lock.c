#include "driver/node_lock.h"

#include <pthread.h>

#include "driver/driver.h"

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

#define GUARDED_CALLS(X)                                                                           \
    X(GraphDestroy, (CUgraph graph), (graph))                                                      \
    X(GraphDestroyNode, (CUgraphNode node), (node))                                                \
    X(GraphExecDestroy, (CUgraphExec made), (made))                                                \
    X(GraphInstantiateWithFlags, (CUgraphExec * made, CUgraph graph, unsigned long long flags),    \
      (made, graph, flags))                                                                        \
    X(GraphExecUpdate, (CUgraphExec made, CUgraph graph, CUgraphExecUpdateResultInfo * outcome),   \
      (made, graph, outcome))

#define DEFINE(name, parameters, arguments)                                                        \
    static typeof(sml_cu.name) bare_##name;                                                        \
    static CUresult guarded_##name parameters {                                                    \
        pthread_rwlock_rdlock(&lock);                                                              \
        const CUresult result = bare_##name arguments;                                             \
        pthread_rwlock_unlock(&lock);                                                              \
        return result;                                                                             \
    }
GUARDED_CALLS(DEFINE)

#define INSTALL(name, parameters, arguments)                                                       \
    bare_##name = sml_cu.name;                                                                     \
    sml_cu.name = guarded_##name;

void sml_guard_node_calls(void) {
    GUARDED_CALLS(INSTALL)
}

void sml_lock_nodes(void) {
    pthread_rwlock_wrlock(&lock);
}

void sml_unlock_nodes(void) {
    pthread_rwlock_unlock(&lock);
}
