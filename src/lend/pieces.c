/* Submitting a borrower's pieces: each at its time, at its width, and after the one before.
 *
 * The caller's own thread does it. Were the keeper to, the lane's streams would have to wait on the
 * GPU for pieces that a cudaFree, which waits for those streams, would keep it from submitting. */
#include "lend/lend.h"
#include "wait/sleep.h"

constexpr uint64_t PATIENCE_NS = 50 * SML_MS; /* past its expected end, a piece counts as stuck */
constexpr uint64_t LAUNCH_NS = 4 * SML_US;
constexpr uint64_t SHORTEST_NAP_NS = 10 * SML_US;
enum { DRIFT_SHIFT = 13 }; /* the two clocks part by less than 1 in 8,192 */

static sml_ticket ticket_of(const sml_borrower *self, uint32_t number) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the number is a stamp's first half");
    return (sml_ticket){(const uint32_t *)&self->stamps->piece_ends[number % SML_PIECES_AHEAD],
                        number};
}

static sml_piece_record *record_of(sml_borrower *self, uint32_t number) {
    return &self->records[number % SML_PIECES_AHEAD];
}

/* No stamp is seen before it is written, so the least delay so far relates the two clocks. */
static uint64_t host_time_of(sml_borrower *self, uint32_t ticks, uint64_t now) {
    const uint32_t offset = (uint32_t)(now >> SML_TICK_SHIFT) - ticks;
    self->clock_offset += (uint32_t)((now - self->clock_read_at) >> (SML_TICK_SHIFT + DRIFT_SHIFT));
    int32_t age = (int32_t)(offset - self->clock_offset);
    if (age < 0 || !self->clock_read_at) {
        self->clock_offset = offset;
        age = 0;
    }
    self->clock_read_at = now;
    return now - ((uint64_t)age << SML_TICK_SHIFT);
}

static void report_bound(sml_borrower *self, size_t width, uint64_t ns) {
    const uint64_t bound = ns + self->last_wide_ns;
    self->last_wide_ns = width ? ns : 0;
    for (uint64_t left = self->widths[width].lenders; left; left &= left - 1) {
        sml_lender *lender = self->lane->gpu->lanes[__builtin_ctzll(left)].lender;
        pthread_mutex_lock(&lender->lock);
        if (bound > lender->bound_ns)
            lender->bound_ns = bound;
        pthread_mutex_unlock(&lender->lock);
    }
}

static void reap(sml_borrower *self) {
    while (self->finished != self->submitted) {
        const uint32_t number = self->finished + 1;
        const sml_ticket ticket = ticket_of(self, number);
        if (!sml_ticket_reached(&ticket))
            return;
        const sml_piece_record *piece = record_of(self, number);
        const uint64_t stamp = self->stamps->piece_ends[number % SML_PIECES_AHEAD];
        const uint64_t start = piece->has_start
                                   ? self->stamps->piece_starts[number % SML_PIECES_AHEAD]
                                   : self->last_end_stamp;
        const uint64_t ns = sml_ns_between(start, stamp);
        if (ns && !self->stuck) {
            if (piece->lengths)
                piece->lengths->ns[piece->width] =
                    sml_estimate(piece->lengths->ns[piece->width], ns);
            report_bound(self, piece->width, ns);
        }
        self->last_end = host_time_of(self, (uint32_t)(stamp >> 32), sml_now());
        self->last_end_stamp = stamp;
        self->finished = number;
        self->start_unknown = self->start_unknown && number != self->unsure_until;
    }
    self->stuck = false;
}

static void expect_ends(sml_borrower *self, sml_situation *situation) {
    uint64_t end = self->last_end;
    situation->unfinished = self->submitted - self->finished;
    for (uint32_t i = 1; i <= situation->unfinished; i++) {
        const sml_piece_record *piece = record_of(self, self->finished + i);
        end = (end > piece->submitted ? end : piece->submitted) + piece->expected_ns;
        if (i == 1)
            situation->first_end = end;
        if (i < situation->unfinished && end < situation->now)
            end = situation->now;
    }
    situation->last_end = end;
}

static smlane_status gather_offers(sml_borrower *self, const sml_lengths *lengths,
                                   sml_situation *situation) {
    uint64_t lenders = 0;
    situation->offer_count = lengths ? self->width_count : 1;
    for (size_t i = 0; i < situation->offer_count; i++) {
        situation->offers[i] = (sml_offer){.sms = self->widths[i].partition->sms,
                                           .piece_ns = lengths ? lengths->ns[i] : 0};
        lenders |= self->widths[i].lenders;
    }
    for (; lenders; lenders &= lenders - 1) {
        const int lane = __builtin_ctzll(lenders);
        uint64_t taken_until;
        uint64_t due;
        SML_TRY(sml_lender_look(&self->lane->gpu->lanes[lane], situation->now, &taken_until, &due));
        for (size_t i = 1; i < situation->offer_count; i++)
            if (self->widths[i].lenders >> lane & 1)
                sml_offer_add(&situation->offers[i], taken_until, due);
    }
    return SMLANE_OK;
}

static smlane_status choose(sml_borrower *self, const sml_lengths *lengths, size_t *width,
                            bool *behind_lane) {
    for (;;) {
        sml_situation situation = {0};
        bool idle = true;
        reap(self);
        situation.now = sml_now();
        expect_ends(self, &situation);
        self->stuck |= situation.unfinished == SML_PIECES_AHEAD &&
                       situation.now > situation.first_end + PATIENCE_NS;
        *width = 0;
        *behind_lane = self->starts_turn;
        if (self->stuck)
            return SMLANE_OK;
        if (situation.unfinished < SML_PIECES_AHEAD) {
            if (self->starts_turn)
                SML_TRY(sml_lane_is_idle(self->lane, &idle));
            SML_TRY(gather_offers(self, lengths, &situation));
        }
        situation.start_unknown = !idle || self->start_unknown;
        const sml_decision decision = sml_decide(&situation);
        *width = decision.width;
        *behind_lane = !idle;
        if (!decision.wait_ns)
            return SMLANE_OK;
        if (decision.wait_ns >= SHORTEST_NAP_NS)
            sml_nap(situation.now, decision.wait_ns);
    }
}

smlane_status sml_turn_begin(sml_borrower *self) {
    if (pthread_mutex_lock(&self->turn) != 0)
        return sml_fail(SMLANE_BAD_ARGUMENT,
                        "this thread is in a step of lane \"%s\": end it first",
                        self->lane->grant->name);
    const smlane_status status = sml_lane_check_live(self->lane);
    if (status) {
        pthread_mutex_unlock(&self->turn);
        return status;
    }
    self->starts_turn = true;
    sml_request_begin(self->lane);
    return SMLANE_OK;
}

static smlane_status order(sml_borrower *self, size_t width, bool behind_lane) {
    smlane_lane *lane = self->lane;
    sml_channel *channel = self->widths[width].channel;
    smlane_status status = SMLANE_OK;
    if (!behind_lane && (self->starts_turn || width == self->width))
        return SMLANE_OK;
    pthread_mutex_lock(&lane->lock);
    status = behind_lane ? sml_lane_precede_channel(lane, channel)
                         : sml_channel_follow(channel, self->widths[self->width].channel);
    pthread_mutex_unlock(&lane->lock);
    return status;
}

smlane_status sml_piece_begin(sml_borrower *self, const sml_lengths *lengths, CUstream *stream) {
    size_t width;
    bool behind_lane;
    SML_TRY(choose(self, lengths, &width, &behind_lane));
    SML_TRY(order(self, width, behind_lane));
    if (behind_lane && !self->stuck) {
        self->start_unknown = true;
        self->unsure_until = self->submitted + 1;
    }
    self->starts_turn = false;
    self->width = width;
    self->begun_at = sml_now();
    *stream = self->widths[width].channel->stream;
    self->stamped_start = !self->stuck && (behind_lane || self->finished == self->submitted);
    uint64_t *start = &self->stamps->piece_starts[(self->submitted + 1) % SML_PIECES_AHEAD];
    return self->stamped_start ? sml_launch_stamp(self, *stream, start, 0) : SMLANE_OK;
}

static void note_loan(sml_borrower *self, sml_ticket until) {
    for (uint64_t left = self->widths[self->width].lenders; left; left &= left - 1) {
        sml_lender *lender = self->lane->gpu->lanes[__builtin_ctzll(left)].lender;
        pthread_mutex_lock(&lender->lock);
        lender->lent_until[self->index] = until;
        pthread_mutex_unlock(&lender->lock);
    }
}

smlane_status sml_launch_stamp(const sml_borrower *self, CUstream stream, uint64_t *stamp,
                               uint32_t number) {
    return SML_CU(LaunchKernel, (CUfunction)self->lane->gpu->device->kernels.stamp, 1, 1, 1, 1, 1,
                  1, 0, stream, (void *[]){(void *)&stamp, &number}, nullptr);
}

smlane_status sml_piece_end(sml_borrower *self, sml_lengths *lengths) {
    const sml_channel *channel = self->widths[self->width].channel;
    const uint32_t number = self->submitted + 1;
    uint64_t *stamp = &self->stamps->piece_ends[number % SML_PIECES_AHEAD];
    if (self->width)
        self->wide_pieces++;
    else
        self->home_pieces++;
    if (self->stuck)
        return sml_channel_end_graph(channel, channel->stream);
    SML_TRY(sml_launch_stamp(self, channel->stream, stamp, number));
    const uint64_t ns = !lengths                   ? 0
                        : lengths->ns[self->width] ? lengths->ns[self->width]
                                                   : lengths->ns[0];
    *record_of(self, number) = (sml_piece_record){self->width, self->begun_at + LAUNCH_NS, ns,
                                                  self->stamped_start, lengths};
    self->submitted = number;
    note_loan(self, ticket_of(self, number));
    return SMLANE_OK;
}

smlane_status sml_turn_end(sml_borrower *self, smlane_status status) {
    smlane_lane *lane = self->lane;
    smlane_status joined = SMLANE_OK;
    pthread_mutex_lock(&lane->lock);
    lane->follows_others = true;
    if (!self->starts_turn && (self->width || lane->channel_count > 1))
        joined = sml_lane_follow(lane, self->widths[self->width].channel->stream);
    pthread_mutex_unlock(&lane->lock);
    sml_request_end(lane);
    pthread_mutex_unlock(&self->turn);
    return joined ? joined : status;
}
