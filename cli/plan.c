#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "layout.h"

static const char help[] =
    "Usage: smlane plan LAYOUT [--device DEVICE] [--json]\n"
    "Show what each lane would get on a device (0 by default), without dividing it.\n\n"
    "LAYOUT is NAME=SIZE[:KEY=VALUE]..., joined by commas or line ends; - reads it from standard\n"
    "input. SIZE is a count of SMs, a percentage or `rest`. docs/layouts.md lists the keys.\n\n"
    "Examples:\n"
    "  smlane plan control=2:priority=high,train=rest\n"
    "  smlane plan 'vision=25%:streams=2,audio=10:cluster=2,train=rest' --device h100-sxm\n";

typedef struct totals {
    unsigned sms;
    int longest_name;
} totals;

static totals add_up(const smlane_plan *plan) {
    totals sum = {0, (int)strlen("lane")};
    for (size_t i = 0; i < smlane_plan_count(plan); i++) {
        const smlane_grant *lane = smlane_plan_lane(plan, i);
        sum.sms = lane->shared ? lane->sms : sum.sms + lane->sms;
        if ((int)strlen(lane->name) > sum.longest_name)
            sum.longest_name = (int)strlen(lane->name);
    }
    return sum;
}

static json_t *unless_zero(uint64_t value) {
    return value ? json_integer((json_int_t)value) : json_null();
}

static json_t *lane_json(const smlane_grant *lane) {
    return json_pack(
        "{ss si si ss si ss so sb so so so so}", "name", lane->name, "sms", (int)lane->sms,
        "max_cluster", (int)lane->max_cluster, "priority", smlane_priority_name(lane->priority),
        "streams", (int)lane->streams, "wait", smlane_wait_mode_name(lane->wait), "floor",
        lane->lends ? json_integer(lane->floor) : json_null(), "borrow", lane->borrows, "period_ns",
        unless_zero(lane->period_ns), "poll_ns", unless_zero(lane->poll_ns), "deadline_ns",
        unless_zero(lane->deadline_ns), "memory_cap", unless_zero(lane->memory_cap));
}

static json_t *plan_json(const smlane_device *device, const smlane_plan *plan) {
    json_t *lanes = json_array();
    for (size_t i = 0; i < smlane_plan_count(plan); i++)
        json_array_append_new(lanes, lane_json(smlane_plan_lane(plan, i)));
    return json_pack("{ss si ss si so si si sb}", "format", "smlane-plan", "format_version", 1,
                     "device", device->name, "sms", (int)device->sms, "lanes", lanes, "unused_sms",
                     (int)(device->sms - add_up(plan).sms), "connections", (int)device->connections,
                     "queues_apart", smlane_plan_queues_apart(plan));
}

static void print_lane(const smlane_grant *lane, int name_width) {
    printf("%-*s  %4u  %7u  %-8s  %7u  %s", name_width, lane->name, lane->sms, lane->max_cluster,
           smlane_priority_name(lane->priority), lane->streams, smlane_wait_mode_name(lane->wait));
    if (lane->wait == SMLANE_WAIT_POLL)
        printf("  poll-every=%.13gms", (double)lane->poll_ns / 1e6);
    if (lane->deadline_ns)
        printf("  deadline=%.13gms", (double)lane->deadline_ns / 1e6);
    if (lane->memory_cap)
        printf("  memory-cap=%.6gMiB", (double)lane->memory_cap / (1 << 20));
    if (lane->shared)
        printf("  shared");
    if (lane->lends)
        printf("  floor=%u", lane->floor);
    if (lane->borrows)
        printf("  borrow=yes");
    if (lane->period_ns)
        printf("  period=%.13gms", (double)lane->period_ns / 1e6);
    putchar('\n');
}

static void print_queues(const smlane_device *device, const smlane_plan *plan) {
    const bool apart = smlane_plan_queues_apart(plan);
    printf("Work queues: %s, with streams for %u of %u\n", apart ? "apart" : "shared",
           cli_count_streams(plan), device->connections);
    if (!apart)
        printf("A busy lane can hold up another. %s\n", cli_queue_cure(device, plan));
}

static int print_table(const smlane_device *device, const smlane_plan *plan) {
    const totals sum = add_up(plan);
    printf("%s, %u SMs\n\n", device->name, device->sms);
    printf("%-*s   SMs  cluster  priority  streams  wait\n", sum.longest_name, "lane");
    for (size_t i = 0; i < smlane_plan_count(plan); i++)
        print_lane(smlane_plan_lane(plan, i), sum.longest_name);
    printf("\nUnused SMs:  %u\n", device->sms - sum.sms);
    print_queues(device, plan);
    return CLI_DONE;
}

/* Work queues belong to the process and not to the card, so the variable outranks a recording. */
static void apply_connections(smlane_device *profile) {
    profile->connections = sml_connections_asked(profile->connections);
}

static int show_plan(const cli_options *options, const char *layout) {
    int index;
    smlane_device device;
    smlane_plan *plan;
    CLI_TRY(cli_any_device(options->device, &index, &device));
    if (index < 0)
        apply_connections(&device);
    CLI_TRY(cli_report(smlane_plan_create(&device, layout, &plan)));
    const int status =
        options->json ? cli_print_json(plan_json(&device, plan)) : print_table(&device, plan);
    smlane_plan_destroy(plan);
    return status;
}

static int run(int argc, char **argv) {
    cli_options options;
    CLI_TRY(cli_parse_options(argc, argv, nullptr, &options));
    if (options.help)
        return cli_print_help(help, nullptr);
    const char *layout;
    CLI_TRY(cli_read_layout(argv[0], &options, &layout));
    return show_plan(&options, layout);
}

const cli_command cli_plan = {"plan", "show what each lane of a layout would get", run};
