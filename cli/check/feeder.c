/* Keeps a few steps of a load queued. What a failure leaves behind goes with the process. */
#include <string.h>

#include "load.h"

static int finish_step(smlane_mark **mark) {
    if (*mark)
        CLI_TRY(cli_report(smlane_mark_wait(*mark, CHECK_TIMEOUT_NS)));
    smlane_mark_destroy(*mark);
    *mark = nullptr;
    return CLI_DONE;
}

static int advance(check_load *load) {
    smlane_mark **mark = &load->marks[load->steps++ % CHECK_LOAD_DEPTH];
    const smlane_work work =
        check_work(load->lane, load->kind == CHECK_OUTSIDE ? load->streams[0] : nullptr);
    CLI_TRY(finish_step(mark));
    CLI_TRY(check_load_step(load));
    return cli_report(smlane_mark_create(&work, mark));
}

static void *feed(void *argument) {
    check_load *load = argument;
    load->status = CHECK_CU(CtxSetCurrent, load->rig->context);
    while (!load->status && !load->stopping)
        load->status = advance(load);
    return nullptr;
}

int check_load_start(check_load *load) {
    CLI_TRY(check_load_prepare(load));
    while (load->steps <= CHECK_LOAD_DEPTH)
        CLI_TRY(advance(load));
    const int error = pthread_create(&load->thread, nullptr, feed, load);
    return error ? cli_fail(CLI_FAILED, "cannot start a thread: %s", strerror(error)) : CLI_DONE;
}

int check_load_stop(check_load *load) {
    load->stopping = true;
    pthread_join(load->thread, nullptr);
    CLI_TRY(load->status);
    for (size_t i = 0; i < CHECK_LOAD_DEPTH; i++)
        CLI_TRY(finish_step(&load->marks[i]));
    smlane_graph_destroy(load->graph);
    return CLI_DONE;
}
