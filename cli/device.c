/* What --device means: an index, a UUID, a built-in profile or a path, tried in that order. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "input.h"

#define UUID_PREFIX "GPU-"
enum { UUID_LENGTH = 36 };

static bool consists_of(const char *text, const char *allowed) {
    return *text && text[strspn(text, allowed)] == '\0';
}

static bool is_index(const char *argument) {
    return consists_of(argument, "0123456789");
}

static const char *without_prefix(const char *uuid) {
    const size_t length = strlen(UUID_PREFIX);
    return strncasecmp(uuid, UUID_PREFIX, length) == 0 ? uuid + length : uuid;
}

/* With its prefix a UUID may be cut short, as in CUDA_VISIBLE_DEVICES. */
static bool is_uuid(const char *argument) {
    const char *digits = without_prefix(argument);
    return consists_of(digits, "0123456789abcdefABCDEF-") &&
           (digits != argument || strlen(digits) == UUID_LENGTH);
}

const char *cli_why_no_gpu(void) {
    int count = 0;
    if (smlane_device_count(&count) != SMLANE_OK)
        return smlane_last_error();
    return count > 0 ? nullptr : "the driver sees no GPU";
}

const char *cli_profile_names(void) {
    static char names[512];
    *names = '\0';
    for (unsigned i = 0; smlane_profile_name(i); i++)
        cli_add_to_list(names, sizeof names, smlane_profile_name(i));
    return names;
}

static int find_index(const char *argument, int count, int *index) {
    const unsigned long number = strtoul(argument, nullptr, 10);
    if (number >= (unsigned long)count)
        return cli_fail(CLI_BAD_INPUT, "there is no device %.64s: the last is device %d", argument,
                        count - 1);
    *index = (int)number;
    return CLI_DONE;
}

static int find_uuid(const char *argument, int count, int *index) {
    const char *digits = without_prefix(argument);
    int matches = 0;
    for (int i = 0; i < count; i++) {
        smlane_device device = SMLANE_DEVICE();
        CLI_TRY(cli_report(smlane_device_describe(i, &device)));
        if (strncasecmp(without_prefix(device.uuid), digits, strlen(digits)) == 0) {
            *index = i;
            matches++;
        }
    }
    if (matches == 1)
        return CLI_DONE;
    return cli_fail(CLI_BAD_INPUT, "%s UUID starts with %.64s: `smlane info` lists them",
                    matches ? "more than one device's" : "no device's", argument);
}

static bool names_card(const char *argument) {
    const char *word = CLI_TRIMMED(argument);
    return is_index(word) || is_uuid(word);
}

static int refuse_as_card(const char *argument) {
    smlane_device device = SMLANE_DEVICE();
    const bool is_profile =
        smlane_profile(argument, &device) == SMLANE_OK || access(argument, F_OK) == 0;
    return cli_fail(CLI_BAD_INPUT,
                    "this command runs on a card, so --device takes one index or UUID, and not "
                    "%s`%.200s`",
                    is_profile ? "a profile such as " : "", argument);
}

int cli_live_device(const char *argument, int *index, smlane_device *device) {
    argument = CLI_TRIMMED(argument ? argument : "0");
    if (!names_card(argument))
        return refuse_as_card(argument);
    const char *why = cli_why_no_gpu();
    if (why)
        return cli_fail(CLI_FAILED, "%s", why);
    int count = 0, found = 0;
    CLI_TRY(cli_report(smlane_device_count(&count)));
    CLI_TRY(is_index(argument) ? find_index(argument, count, &found)
                               : find_uuid(argument, count, &found));
    *device = SMLANE_DEVICE();
    CLI_TRY(cli_report(smlane_device_describe(found, device)));
    *index = found;
    return CLI_DONE;
}

static int find_profile(const char *argument, smlane_device *device) {
    *device = SMLANE_DEVICE();
    if (smlane_profile(CLI_TRIMMED(argument), device) == SMLANE_OK)
        return CLI_DONE;
    if (access(argument, F_OK) != 0 && errno == ENOENT)
        return cli_fail(CLI_BAD_INPUT,
                        "there is no device, profile or file `%.200s`: --device takes an index, a "
                        "UUID, a built-in profile (%s) or a profile's path",
                        argument, cli_profile_names());
    return cli_read_profile(argument, device);
}

int cli_any_device(const char *argument, int *index, smlane_device *device) {
    if (argument && !names_card(argument)) {
        *index = -1;
        return find_profile(argument, device);
    }
    const char *why = cli_why_no_gpu();
    if (why)
        return cli_fail(CLI_FAILED,
                        "%s\nWithout a GPU, use a recorded one: --device h100-sxm (built in: %s)",
                        why, cli_profile_names());
    return cli_live_device(argument, index, device);
}
