/* A borrower and its lenders on a simulated clock. The policy decides; the rest is a model. */
#ifndef UNIT_SIMULATION_H
#define UNIT_SIMULATION_H

#include "base/clock.h"
#include "lend/policy.h"
#include "support.h"

enum { MOST_LENDERS = 3, MOST_PARTS = 8, PIECES = 600, MOST_REQUESTS = 2048 };
constexpr uint64_t LONGEST_PIECE_NS = 900 * SML_US;
constexpr uint64_t LAUNCH_NS = 4 * SML_US;

typedef enum habit { PERIODIC, ANNOUNCED, RANDOM, HABITS } habit;

typedef struct lender {
    habit habit;
    uint64_t work_ns, requests[MOST_REQUESTS];
    size_t arrived;
    sml_schedule schedule;
} lender;

/* A width has a bit for each lender whose SMs it holds. */
typedef struct piece {
    size_t part, width;
    uint64_t submitted, expected_ns, start, end;
    uint64_t naps, spun_ns; /* while it was decided */
} piece;

typedef struct simulation {
    size_t lender_count, part_count;
    lender lenders[MOST_LENDERS];
    uint64_t home_ns[MOST_PARTS], known_ns[MOST_PARTS][SML_MOST_WIDTHS];
    piece pieces[PIECES];
    uint64_t now;
    size_t submitted, finished;
} simulation;

/* A new random case, played to its end. It lasts until the next call. */
const simulation *simulate(void);
bool is_at_work(const lender *one, uint64_t time);

#endif
