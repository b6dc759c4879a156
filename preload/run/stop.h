#ifndef RUN_STOP_H
#define RUN_STOP_H

#include "smlane.h"

enum { RUN_FAILED = 1, RUN_BAD_INPUT = 2 };

/* Ends a program that cannot be confined, with the reason. */
[[gnu::format(printf, 2, 3)]] [[noreturn]] void run_stop(int exit_status, const char *format, ...);
/* The same with the library's last error, unless the status is SMLANE_OK. */
void run_must(smlane_status status);

#endif
