#include "layout.h"

#include <string.h>

#include "input.h"

/* The library checks the text before it looks for a device, so this needs none. */
int cli_check_layout(const char *layout) {
    smlane_plan *none;
    const smlane_status status = smlane_plan_create(nullptr, layout, &none);
    return status == SMLANE_BAD_LAYOUT ? cli_report(status) : CLI_DONE;
}

int cli_read_layout(const char *command, const cli_options *options, const char **layout) {
    static char piped[SMLANE_MAX_LAYOUT + 2];
    if (options->operand_count == 0)
        return cli_fail(CLI_BAD_INPUT, "%s needs a layout, such as `control=2,train=rest`",
                        command);
    if (options->operand_count > 1)
        return cli_fail(CLI_BAD_INPUT,
                        "%s takes one layout, and `%.64s` is a second: join lanes with commas, "
                        "and quote a layout that has spaces",
                        command, options->operands[1]);
    *layout = options->operands[0];
    if (strcmp(*layout, "-") == 0) {
        CLI_TRY(cli_read_text(stdin, "standard input", piped, sizeof piped));
        *layout = piped;
    }
    return cli_check_layout(*layout);
}

unsigned cli_count_streams(const smlane_plan *plan) {
    unsigned streams = 0;
    for (size_t i = 0; i < smlane_plan_count(plan); i++)
        streams += smlane_plan_lane(plan, i)->streams;
    return streams;
}

const char *cli_queue_cure(const smlane_device *device, const smlane_plan *plan) {
    static char cure[128];
    const char *fewer = smlane_plan_count(plan) > device->connections ? "lanes" : "streams";
    if (cli_count_streams(plan) <= SML_MOST_CONNECTIONS)
        (void)snprintf(cure, sizeof cure, "Set " SML_CONNECTIONS_VARIABLE "=%d, or use fewer %s.",
                       SML_MOST_CONNECTIONS, fewer);
    else
        (void)snprintf(cure, sizeof cure,
                       "Use fewer %s: " SML_CONNECTIONS_VARIABLE " goes up to %d.", fewer,
                       SML_MOST_CONNECTIONS);
    return cure;
}
