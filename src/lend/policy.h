/* Who may use lent SMs, and when: pure functions of time and state. */
#ifndef SML_POLICY_H
#define SML_POLICY_H

#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"

enum { SML_MOST_WIDTHS = 8, SML_PIECES_AHEAD = 2 };

/* What is known of a lender's next request. Times of 0 are unknown. */
typedef struct sml_schedule {
    uint64_t period_ns, last_request, announced;
    uint64_t at_work_since, work_ns;
} sml_schedule;

void sml_schedule_arrive(sml_schedule *schedule, uint64_t time);
/* The lender is seen to be idle. */
void sml_schedule_rest(sml_schedule *schedule, uint64_t time);
/* When the present request should be done, or SML_NEVER. */
uint64_t sml_schedule_free_at(const sml_schedule *schedule);
/* 0 if none is expected. One that is overdue is still expected for a while. */
uint64_t sml_schedule_due(const sml_schedule *schedule, uint64_t now);

/* A width that the borrower could take. The first is its own. */
typedef struct sml_offer {
    unsigned sms;
    uint64_t taken_until; /* 0 unless one of its lenders is at work */
    uint64_t due;         /* the first of their next requests, or 0 */
    uint64_t piece_ns;    /* how long the next piece takes there, or 0 */
} sml_offer;

/* Adds a lender to an offer that holds its SMs. */
void sml_offer_add(sml_offer *offer, uint64_t taken_until, uint64_t due);

typedef struct sml_situation {
    uint64_t now;
    unsigned unfinished;          /* pieces */
    uint64_t first_end, last_end; /* when those are expected to end */
    bool start_unknown;           /* other work may come before the next piece */
    size_t offer_count;
    sml_offer offers[SML_MOST_WIDTHS];
} sml_situation;

typedef struct sml_decision {
    size_t width;
    uint64_t wait_ns; /* unless it is 0, decide again after that long */
} sml_decision;

sml_decision sml_decide(const sml_situation *situation);
/* The next estimate of a piece's length. */
uint64_t sml_estimate(uint64_t known_ns, uint64_t measured_ns);

#endif
