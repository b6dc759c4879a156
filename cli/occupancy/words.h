/* Text that lasts until the program ends. Without memory, it ends at once. */
#ifndef OCCUPANCY_WORDS_H
#define OCCUPANCY_WORDS_H

#include "kernels/kernels.h"
#include "need.h"

#define OCC_PLURAL(count) ((count) == 1 ? "" : "s")

/* With ? for each byte that is not printable ASCII, so that no name can steer a terminal. */
[[gnu::format(printf, 1, 2), gnu::returns_nonnull]] char *occ_text(const char *format, ...);
/* Adds to a list, which starts as NULL. It frees the old list and `item`. */
void occ_join(char **list, const char *separator, char *item);
/* Prints it in lines of up to 80 columns, the later ones indented further, and frees it. */
void occ_print_wrapped(int indent, char *text);

/* "16x16" */
char *occ_sides_text(const unsigned sides[3]);
/* "code for sm_80, sm_90 and PTX for compute_90" */
char *occ_contents_text(const cli_kernel_list *file);

#endif
