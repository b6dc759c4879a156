#include <stdlib.h>
#include <string.h>

#include "job/job.h"

static smlane_status allocate(sml_job_memory **memory) {
    void *page;
    CUdeviceptr state = 0;
    SML_TRY_CU(MemHostAlloc, &page, sizeof(struct sml_job_page), CU_MEMHOSTALLOC_DEVICEMAP);
    sml_job_memory *made = malloc(sizeof *made);
    const smlane_status status =
        made ? SML_CU(MemAlloc, &state, sizeof(smlane_wire_state)) : sml_out_of_memory();
    if (status) {
        (void)sml_cu.MemFreeHost(page);
        free(made);
        return status;
    }
    *made = (sml_job_memory){.state = (smlane_wire_state *)state, .page = page};
    made->page->mailbox.done = 0;
    *memory = made;
    return SMLANE_OK;
}

/* The last job's replies are known to have arrived only by their own tags. */
static void clear(smlane_wire_slot *slot) {
    memset(slot->request, 0, sizeof slot->request);
    for (size_t i = 0; i < SMLANE_WIRE_WORDS; i++)
        __atomic_store_n(&slot->reply[i], 0, __ATOMIC_RELAXED);
}

smlane_status sml_job_memory_take(smlane_gpu *gpu, sml_job_memory **memory) {
    pthread_mutex_lock(&gpu->job_memory_lock);
    sml_job_memory *taken = gpu->device->spare_job_memory;
    if (taken)
        gpu->device->spare_job_memory = taken->next;
    pthread_mutex_unlock(&gpu->job_memory_lock);
    if (!taken)
        SML_TRY(allocate(&taken));
    /* `done` counts on, as a stream or a thread may not yet have looked at the last job's. */
    smlane_wire_mailbox *mailbox = &taken->page->mailbox;
    mailbox->launched = mailbox->leaving = mailbox->refusal = 0;
    for (size_t i = 0; i < SMLANE_MAX_PENDING; i++)
        clear(&mailbox->slots[i]);
    for (size_t i = 0; i < SML_REMEMBERED; i++)
        taken->history.ns[i] = 0;
    *memory = taken;
    return SMLANE_OK;
}

void sml_job_memory_give_back(smlane_gpu *gpu, sml_job_memory *memory) {
    pthread_mutex_lock(&gpu->job_memory_lock);
    memory->next = gpu->device->spare_job_memory;
    gpu->device->spare_job_memory = memory;
    pthread_mutex_unlock(&gpu->job_memory_lock);
}

void sml_job_clear_retired(smlane_gpu *gpu) {
    while (gpu->retired_count)
        sml_binding_clear(&gpu->retired[--gpu->retired_count]);
}

static void retire(smlane_gpu *gpu, sml_binding *binding) {
    if (!binding->device_launch) {
        sml_binding_clear(binding);
        return;
    }
    pthread_mutex_lock(&gpu->job_memory_lock);
    if (gpu->retired_count == SML_MOST_RETIRED)
        sml_job_clear_retired(gpu);
    gpu->retired[gpu->retired_count++] = *binding;
    pthread_mutex_unlock(&gpu->job_memory_lock);
    *binding = (sml_binding){0};
}

void sml_job_unbind(smlane_job *job) {
    retire(job->lane->gpu, &job->launched);
    retire(job->lane->gpu, &job->repeated);
    retire(job->lane->gpu, &job->nested);
}
