#include "commands.h"

enum { PAIRS_IN_A_ROW = 32 };

static const char help[] =
    "Usage: smlane info [--device DEVICE] [--json]\n"
    "Show every GPU, or the one named: its SMs by co-scheduling group, and what its driver can\n"
    "do. With no GPU, list the built-in profiles.\n\n"
    "With --json, print the profile of one device (0 by default), which --device PATH reads.\n";

static void draw_groups(unsigned count, unsigned sms) {
    const unsigned in_a_row = PAIRS_IN_A_ROW / (sms / 2 + 1);
    for (unsigned i = 0; i < count; i++) {
        if (i == 0)
            printf("    %3u of %-2u     ", count, sms);
        else if (i % in_a_row == 0)
            printf("\n%18s", "");
        printf(" [%.*s]", (int)sms, "################");
    }
    if (count)
        putchar('\n');
}

static unsigned minus(unsigned from, unsigned taken) {
    return from > taken ? from - taken : 0;
}

static void print_groups(const smlane_device *device) {
    const unsigned of_16 = device->clusters[3], of_8 = minus(device->clusters[2], 2 * of_16);
    const unsigned others = minus(device->sms, 16 * of_16 + 8 * of_8);
    printf("  SMs by group, each # one SM\n");
    draw_groups(of_16, 16);
    draw_groups(of_8, 8);
    draw_groups(others / 2, 2);
    draw_groups(others % 2, 1);
}

static void print_device(const smlane_device *device) {
    const unsigned *clusters = device->clusters;
    if (device->uuid[0])
        printf("  UUID             %s\n", device->uuid);
    printf("  capability       %u.%u\n", device->major, device->minor);
    printf("  SMs              %u\n", device->sms);
    if (clusters[0])
        printf("  clusters at once %u of 2, %u of 4, %u of 8, %u of 16\n", clusters[0], clusters[1],
               clusters[2], clusters[3]);
    else
        printf("  clusters at once none\n");
    printf("  work queues      %u\n", device->connections);
    printf("  driver           CUDA %s\n", cli_driver_version(device));
    printf("  structured split %s\n", device->structured_split ? "yes" : "no");
    printf("  balanced queues  %s\n", device->balanced_queues ? "yes" : "no");
    print_groups(device);
}

static void print_card(int index, const smlane_device *device) {
    printf("Device %d: %s\n", index, device->name);
    print_device(device);
}

static int show_one(const cli_options *options) {
    int index;
    smlane_device device;
    CLI_TRY(cli_any_device(options->device, &index, &device));
    if (options->json)
        return cli_print_json(cli_profile_json(&device));
    if (index >= 0) {
        print_card(index, &device);
    } else {
        printf("Profile: %s\n", device.name);
        print_device(&device);
    }
    return CLI_DONE;
}

/* A card that cannot be started, as when another process has it exclusively, hides no other. */
static int show_cards(void) {
    int count = 0, status = CLI_DONE;
    CLI_TRY(cli_report(smlane_device_count(&count)));
    for (int index = 0; index < count; index++) {
        smlane_device device = SMLANE_DEVICE();
        if (index > 0)
            putchar('\n');
        if (smlane_device_describe(index, &device) == SMLANE_OK)
            print_card(index, &device);
        else
            status = cli_fail(CLI_FAILED, "device %d: %s", index, smlane_last_error());
    }
    return status;
}

static int show_profiles(const char *why_no_gpu) {
    printf("No GPU: %s\n\nBuilt-in profiles, for --device:\n", why_no_gpu);
    for (unsigned i = 0; smlane_profile_name(i); i++) {
        smlane_device device = SMLANE_DEVICE();
        CLI_TRY(cli_report(smlane_profile(smlane_profile_name(i), &device)));
        printf("  %-10s %s, %u SMs\n", smlane_profile_name(i), device.name, device.sms);
    }
    return CLI_DONE;
}

static int run(int argc, char **argv) {
    cli_options options;
    CLI_TRY(cli_parse_options(argc, argv, nullptr, &options));
    if (options.help)
        return cli_print_help(help, nullptr);
    if (options.operand_count > 0)
        return cli_fail(CLI_BAD_INPUT, "info takes only options (did you mean `--device %.200s`?)",
                        options.operands[0]);
    if (options.device || options.json)
        return show_one(&options);
    const char *why_no_gpu = cli_why_no_gpu();
    return why_no_gpu ? show_profiles(why_no_gpu) : show_cards();
}

const cli_command cli_info = {"info", "show the GPUs, their SMs and what the driver can do", run};
