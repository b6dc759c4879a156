#ifndef SML_CLOCK_H
#define SML_CLOCK_H

#include <stdint.h>
#include <time.h>

constexpr uint64_t SML_US = 1'000;
constexpr uint64_t SML_MS = 1'000'000;
constexpr uint64_t SML_SECOND = 1'000'000'000;
constexpr uint64_t SML_NEVER = UINT64_MAX;

static inline uint64_t sml_now(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SML_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec sml_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / SML_SECOND), (long)(ns % SML_SECOND)};
}

static inline void sml_sleep(uint64_t ns) {
    const struct timespec length = sml_timespec(ns);
    (void)nanosleep(&length, nullptr);
}

static inline uint64_t sml_earlier(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

#endif
