/* A binding's executables for the other partitions of a lane that is resized. */
#include <stdlib.h>

#include "graph/move.h"

static sml_spare_executable *spare_for(const sml_binding *binding, const sml_partition *partition) {
    sml_spare_executable *spare = binding->spares;
    while (spare && spare->partition != partition)
        spare = spare->next;
    return spare;
}

/* The checks ask a lane, so they get one that has moved already. */
static smlane_status check_in(CUgraph graph, const smlane_lane *lane, const smlane_grant *grant,
                              const sml_seat *seat) {
    smlane_lane *moved = calloc(1, sizeof *moved);
    smlane_grant named = *grant;
    if (!moved)
        return sml_out_of_memory();
    named.name = lane->grant->name;
    moved->gpu = lane->gpu;
    moved->grant = &named;
    moved->partition = seat->partition;
    moved->channels[0] = seat->channel;
    const smlane_status status = sml_graph_check(graph, moved);
    free(moved);
    return status;
}

static smlane_status bind_copy(sml_binding *copy, smlane_lane *lane, const sml_seat *seat) {
    SML_TRY(sml_graph_move_to(copy->graph, lane, seat->partition));
    if (!copy->narrowed && sml_needs_narrowing(seat->partition))
        SML_TRY(sml_graph_narrow_anyway(copy->graph, lane));
    return sml_binding_finish(copy, seat->channel);
}

static smlane_status bind_elsewhere(const sml_binding *binding, smlane_lane *lane,
                                    const sml_seat *seat, sml_binding *copy) {
    sml_scope scope;
    if (binding->graph)
        SML_TRY(sml_graph_copy_if_possible(binding->graph, &copy->graph));
    if (!copy->graph)
        return sml_fail(
            SMLANE_BUSY,
            "lane \"%s\" would change its SMs, but cannot: it has a graph or a job with allocation "
            "or conditional nodes, which CUDA cannot copy",
            lane->grant->name);
    SML_TRY(sml_partition_enter(seat->partition, &scope));
    return sml_partition_leave(seat->partition, &scope, bind_copy(copy, lane, seat));
}

smlane_status sml_binding_prepare(sml_binding *binding, smlane_lane *lane,
                                  const smlane_grant *grant, const sml_seat *seat) {
    sml_binding copy = {.narrowed = binding->narrowed};
    if (spare_for(binding, seat->partition))
        return SMLANE_OK;
    if (binding->graph)
        SML_TRY(check_in(binding->graph, lane, grant, seat));
    sml_spare_executable *spare = malloc(sizeof *spare);
    const smlane_status status =
        spare ? bind_elsewhere(binding, lane, seat, &copy) : sml_out_of_memory();
    if (status) {
        free(spare);
    } else {
        *spare = (sml_spare_executable){binding->spares, seat->partition, copy.executable};
        binding->spares = spare;
        copy.executable = nullptr;
    }
    sml_binding_clear(&copy);
    return status;
}

void sml_binding_switch(sml_binding *binding, const sml_partition *from, const sml_partition *to) {
    sml_spare_executable *spare = spare_for(binding, to);
    CUgraphExec next = spare->executable;
    *spare = (sml_spare_executable){spare->next, from, binding->executable};
    binding->executable = next;
}
