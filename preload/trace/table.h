/* Numbers distinct byte strings from 0, in the order in which they come. It starts as zeros. */
#ifndef TRACE_TABLE_H
#define TRACE_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define TABLE_NONE UINT32_MAX

typedef struct table_entry {
    uint64_t hash;
    size_t length;
    uint32_t number;
    uint32_t value; /* the caller's; TABLE_NONE in a new entry */
    char key[];     /* a copy, with a zero after it */
} table_entry;

typedef struct trace_table {
    table_entry **slots;
    size_t count, capacity;
} trace_table;

/* NULL if it is not there. An entry stays where it is until the table is freed. */
table_entry *table_find(const trace_table *table, const void *key, size_t length);
/* Finds or adds it. NULL if memory runs out. */
table_entry *table_add(trace_table *table, const void *key, size_t length);
void table_free(trace_table *table);

#endif
