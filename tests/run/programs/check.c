#include "check.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <unistd.h>

enum { CASE_LIMIT_S = 20, FAULTS_SHOWN = 6, LINE_BYTES = 400 };

unsigned lane_sms;
static const char *current_case = "start";
static atomic_uint faults, faults_in_case;
static uint32_t lane[SM_IDS];

int run_groups(int argc, char **argv, const group *groups, size_t count) {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (!expect(argc > 2, "usage: %s SMS GROUP...", argv[0]))
        return 2;
    lane_sms = strtoul(argv[1], nullptr, 10);
    for (int i = 2; i < argc; i++) {
        size_t g = 0;
        while (g < count && strcmp(groups[g].name, argv[i]) != 0)
            g++;
        if (!expect(g < count, "there is no group %s", argv[i]))
            return 2;
        begin_case(groups[g].name);
        groups[g].run();
    }
    return verdict();
}

int verdict(void) {
    printf("done, with %u faults\n", faults);
    return faults > 0;
}

void begin_case(const char *name) {
    current_case = name;
    faults_in_case = 0;
    printf("case %s\n", name);
    alarm(CASE_LIMIT_S);
}

static void print_line(const char *label, const char *format, va_list arguments) {
    char text[LINE_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    printf("%s %s: %s\n", label, current_case, text);
}

bool expect(bool holds, const char *otherwise, ...) {
    if (holds)
        return true;
    faults++;
    va_list arguments;
    va_start(arguments, otherwise);
    print_line(faults_in_case++ < FAULTS_SHOWN ? "FAULT" : "also", otherwise, arguments);
    va_end(arguments);
    return false;
}

void answer(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("answer", format, arguments);
    va_end(arguments);
}

bool expect_code(int code, const char *call, int line) {
    return expect(code == 0, "line %d: %.*s gave error %d", line, (int)strcspn(call, ","), call,
                  code);
}

static unsigned count_marks(const uint32_t *marks) {
    unsigned count = 0;
    for (size_t sm = 0; sm < SM_IDS; sm++)
        count += marks[sm] != 0;
    return count;
}

void expect_whole_lane(uint32_t *marks, const char *what) {
    if (count_marks(lane) == 0 && count_marks(marks) == lane_sms)
        memcpy(lane, marks, sizeof lane);
    expect_part_of_lane(marks, lane_sms, what);
}

void expect_part_of_lane(uint32_t *marks, unsigned sms, const char *what) {
    const unsigned count = count_marks(marks);
    unsigned outside = 0;
    for (size_t sm = 0; sm < SM_IDS; sm++)
        outside += marks[sm] && !lane[sm];
    expect(outside == 0 && (sms ? count == sms : count > 0),
           "%s ran on %u SMs, of which %u are outside the lane of %u", what, count, outside,
           lane_sms);
    memset(marks, 0, sizeof lane);
}
