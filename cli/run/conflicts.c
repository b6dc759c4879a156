/* Whether two programs can have what they ask for at the same time. */
#include <string.h>

#include "holds.h"

json_t *holds_find_gpu(const json_t *gpus, const char *uuid) {
    size_t i;
    json_t *gpu;
    json_array_foreach(gpus, i, gpu) {
        if (strcmp(text_of(gpu, "uuid"), uuid) == 0)
            return gpu;
    }
    return nullptr;
}

static bool agree(const json_t *ours, const json_t *theirs, const char *key) {
    return json_equal(json_object_get(ours, key), json_object_get(theirs, key));
}

static int check_gpu(const json_t *ours, const json_t *theirs, const json_t *gpu) {
    const char *uuid = text_of(gpu, "uuid");
    const json_t *their_gpu = holds_find_gpu(json_object_get(theirs, "gpus"), uuid);
    if (!their_gpu)
        return CLI_DONE;
    char holder[512];
    (void)snprintf(holder, sizeof holder, "lane `%s` of %s is held by process %d (%.200s)",
                   text_of(theirs, "lane"), uuid, number_of(theirs, "pid"),
                   text_of(theirs, "command"));
    if (!agree(gpu, their_gpu, "cuts"))
        return cli_fail(CLI_FAILED,
                        "the layout conflicts with the one in force, `%.1000s`: %s\nGive that "
                        "layout, or wait for its programs to end",
                        text_of(theirs, "layout"), holder);
    if (agree(ours, theirs, "lane"))
        return cli_fail(CLI_FAILED, "the lane is taken: %s\n`smlane ps` lists the free lanes",
                        holder);
    if (!agree(ours, theirs, "daemon") || !agree(gpu, their_gpu, "driver"))
        return cli_fail(CLI_FAILED,
                        "%s, through another MPS daemon or driver, so the two programs would take "
                        "turns\nIts daemon is in %s",
                        holder, text_of(theirs, "daemon"));
    return CLI_DONE;
}

int holds_check(const json_t *ours, const json_t *records) {
    const json_t *gpus = json_object_get(ours, "gpus");
    for (size_t i = 0; i < json_array_size(records); i++)
        for (size_t gpu = 0; gpu < json_array_size(gpus); gpu++)
            CLI_TRY(check_gpu(ours, json_array_get(records, i), json_array_get(gpus, gpu)));
    return CLI_DONE;
}
