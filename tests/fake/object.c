/* Handles, and counts of what lives. */
#include <stdlib.h>

#include "core.h"

/* Clear of NULL and of the special stream handles. */
enum { FIRST_HANDLE = 0x1000 };

static const char *const kind_names[FAKE_KINDS] = {
    [FAKE_GREEN_CONTEXT] = "green context",
    [FAKE_STREAM] = "stream",
    [FAKE_EVENT] = "event",
    [FAKE_LIBRARY] = "library",
    [FAKE_HOST_MEMORY] = "host allocation",
    [FAKE_DEVICE_MEMORY] = "device allocation",
    [FAKE_GRAPH] = "graph",
    [FAKE_EXECUTABLE] = "executable graph",
    [FAKE_POOL] = "memory pool",
    [FAKE_CONTEXT] = "context",
    [FAKE_DESCRIPTOR] = "resource descriptor",
    [FAKE_KERNEL] = "kernel",
    [FAKE_NODE] = "graph node",
    [FAKE_GRAPH_MEMORY] = "graph allocation",
    [FAKE_REGISTERED_MEMORY] = "registered range",
    [FAKE_CONDITION] = "conditional handle",
};

static struct {
    struct object *newest;
    size_t live, created;
} kinds[FAKE_KINDS];

static struct object **by_handle;
static size_t handle_count;

static void *insist_on(void *memory) {
    if (!memory)
        give_up("out of memory");
    return memory;
}

void *zeroed(size_t bytes) {
    return insist_on(calloc(1, bytes ? bytes : 1));
}

void *grown(void *items, size_t count, size_t item_bytes) {
    const bool is_full = (count & (count - 1)) == 0;
    return is_full ? insist_on(realloc(items, (count ? 2 * count : 1) * item_bytes)) : items;
}

uint64_t unique_number(void) {
    static uint64_t latest;
    return ++latest;
}

void *create_object(fake_kind kind, size_t bytes) {
    struct object *object = zeroed(bytes);
    *object = (struct object){
        .next = kinds[kind].newest, .kind = kind, .handle = (void *)(FIRST_HANDLE + handle_count)};
    if (object->next)
        object->next->previous = object;
    kinds[kind].newest = object;
    kinds[kind].live++;
    kinds[kind].created++;
    by_handle = grown(by_handle, handle_count, sizeof(struct object *));
    by_handle[handle_count++] = object;
    return object;
}

void retire_object(struct object *object) {
    *(object->previous ? &object->previous->next : &kinds[object->kind].newest) = object->next;
    if (object->next)
        object->next->previous = object->previous;
    kinds[object->kind].live--;
    by_handle[(uintptr_t)object->handle - FIRST_HANDLE] = nullptr;
}

void destroy_object(struct object *object) {
    retire_object(object);
    free(object);
}

void swap_handles(struct object *one, struct object *other) {
    void *handle = one->handle;
    one->handle = other->handle;
    other->handle = handle;
    by_handle[(uintptr_t)one->handle - FIRST_HANDLE] = one;
    by_handle[(uintptr_t)other->handle - FIRST_HANDLE] = other;
}

void *peek_object(fake_kind kind, const void *handle) {
    const size_t index = (uintptr_t)handle - FIRST_HANDLE;
    struct object *object = index < handle_count ? by_handle[index] : nullptr;
    return object && object->kind == kind ? object : nullptr;
}

void *find_object(fake_kind kind, const void *handle) {
    void *object = peek_object(kind, handle);
    if (!object)
        record_violation("%s %p was destroyed, or never made", kind_names[kind], handle);
    return object;
}

void *newest_object(fake_kind kind) {
    return kinds[kind].newest;
}

const char *fake_kind_name(fake_kind kind) {
    return kind_names[kind];
}

size_t fake_live(fake_kind kind) {
    LOCKED();
    return kinds[kind].live;
}

size_t fake_created(fake_kind kind) {
    LOCKED();
    return kinds[kind].created;
}
