#include <inttypes.h>
#include <string.h>

#include "common.h"
#include "trace/advice.h"
#include "trace/rules/rule.h"

enum { MARGIN = 13, ROOM = CLI_COLUMNS - MARGIN };

static void print_finding(FILE *to, size_t rank, const advice_finding *finding) {
    const bool is_long = strlen(finding->subject) > ROOM;
    int shown = is_long ? ROOM - 3 : ROOM;
    while (is_long && (finding->subject[shown] & 0xc0) == 0x80) /* inside a character */
        shown--;
    fprintf(to, "\n%zu. %s [%s]\n", rank, finding->title, finding->rule);
    fprintf(to, "   Subject   %.*s%s\n", shown, finding->subject, is_long ? "..." : "");
    fprintf(to, "   Cost      about %s", TIME((trace_ns)finding->cost_ns));
    if (finding->count > 1)
        fprintf(to, " in %" PRIu64 " repeats, the worst", finding->count);
    fprintf(to, " at %.6f s\n", (double)finding->start_ns / 1e9);
    cli_print_wrapped(to, "   Evidence  ", MARGIN, finding->evidence);
    cli_print_wrapped(to, "   Cure      ", MARGIN, finding->cure);
}

void advice_print(const advice *found, FILE *to) {
    fputs(found->count ? "Advice, the costliest first:\n" : "No advice: none of the usual traps.\n",
          to);
    for (size_t i = 0; i < found->count; i++)
        print_finding(to, i + 1, &found->findings[i]);
}

static json_t *finding_json(const advice_finding *finding) {
    return json_pack("{ss ss ss ss ss sf sI sf sf ss?}", "rule", finding->rule, "title",
                     finding->title, "subject", finding->subject, "evidence", finding->evidence,
                     "cure", finding->cure, "cost_us", (double)finding->cost_ns / US, "count",
                     (json_int_t)finding->count, "start_us", (double)finding->start_ns / US,
                     "end_us", (double)finding->end_ns / US, "lane", finding->lane_name);
}

json_t *advice_json(const advice *found) {
    json_t *list = cli_need(json_array());
    for (size_t i = 0; i < found->count; i++)
        if (json_array_append_new(list, finding_json(&found->findings[i])) != 0) {
            json_decref(list);
            return nullptr;
        }
    return list;
}
