#include "table.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static uint64_t hash_of(const char *key, size_t length) {
    uint64_t hash = length, word;
    for (; length >= sizeof word; key += sizeof word, length -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    memcpy(&word, key, length);
    return mix(mix(hash, word), 0);
}

static table_entry **slot_for(const trace_table *table, uint64_t hash, const void *key,
                              size_t length) {
    for (size_t place = hash;; place++) {
        table_entry **slot = &table->slots[place & (table->capacity - 1)];
        if (!*slot || ((*slot)->hash == hash && (*slot)->length == length &&
                       memcmp((*slot)->key, key, length) == 0))
            return slot;
    }
}

static bool grow(trace_table *table) {
    const size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    const trace_table larger = {(table_entry **)calloc(capacity, sizeof(void *)), table->count,
                                capacity};
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        table_entry *entry = table->slots[i];
        if (entry)
            *slot_for(&larger, entry->hash, entry->key, entry->length) = entry;
    }
    free((void *)table->slots);
    *table = larger;
    return true;
}

table_entry *table_find(const trace_table *table, const void *key, size_t length) {
    return table->count ? *slot_for(table, hash_of(key, length), key, length) : nullptr;
}

table_entry *table_add(trace_table *table, const void *key, size_t length) {
    if (2 * table->count >= table->capacity && !grow(table))
        return nullptr;
    const uint64_t hash = hash_of(key, length);
    table_entry **slot = slot_for(table, hash, key, length);
    if (*slot || !(*slot = malloc(sizeof **slot + length + 1)))
        return *slot;
    **slot = (table_entry){hash, length, (uint32_t)table->count++, TABLE_NONE};
    memcpy((*slot)->key, key, length);
    (*slot)->key[length] = '\0';
    return *slot;
}

void table_free(trace_table *table) {
    for (size_t i = 0; i < table->capacity; i++)
        free(table->slots[i]);
    free((void *)table->slots);
    *table = (trace_table){0};
}
