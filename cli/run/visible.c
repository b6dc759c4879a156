/* --device, as a narrower CUDA_VISIBLE_DEVICES. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "launch.h"

#define VISIBLE "CUDA_VISIBLE_DEVICES"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* NULL past the end. CUDA ends the list at the first entry that names no device. */
static const char *entry_at(const char *list, unsigned long index) {
    const char *entry = list + strspn(list, " ");
    if (!isdigit((unsigned char)*entry) && !starts_with(entry, "GPU-") &&
        !starts_with(entry, "MIG-"))
        return nullptr;
    if (index == 0)
        return entry;
    const char *comma = strchr(entry, ',');
    return comma ? entry_at(comma + 1, index - 1) : nullptr;
}

static int choose_index(unsigned long index) {
    const char *list = getenv(VISIBLE);
    if (index > INT_MAX)
        return cli_fail(CLI_BAD_INPUT, "there is no such device: `smlane info` lists them");
    if (!list)
        return launch_set(VISIBLE, "%lu", index);
    const char *entry = entry_at(list, index);
    if (!entry)
        return cli_fail(CLI_BAD_INPUT,
                        "there is no device %lu: an index counts from 0 within " VISIBLE
                        ", which is `%.300s`",
                        index, list);
    return launch_set(VISIBLE, "%.*s", (int)strcspn(entry, ", "), entry);
}

static int find_card(const void *argument, json_t **answer) {
    int index;
    smlane_device device;
    CLI_TRY(cli_live_device(argument, &index, &device));
    *answer = json_pack("[i]", index);
    return CLI_DONE;
}

static bool is_usable_uuid(const char *argument) {
    if (!starts_with(argument, "GPU-"))
        return false;
    const char *digits = argument + strlen("GPU-"), *list = getenv(VISIBLE);
    if (!*digits || digits[strspn(digits, "0123456789abcdef-")])
        return false;
    const char *entry = list;
    for (unsigned long i = 0; list && (entry = entry_at(list, i)); i++)
        if (starts_with(entry, argument))
            break;
    return !list || entry;
}

int launch_choose_device(const char *argument) {
    if (strchr(argument, ','))
        return cli_fail(CLI_BAD_INPUT,
                        "--device takes one GPU: for several, leave it out and set " VISIBLE
                        "=%.200s",
                        argument);
    if (*argument && !argument[strspn(argument, "0123456789")])
        return choose_index(strtoul(argument, nullptr, 10));
    if (is_usable_uuid(argument))
        return launch_set(VISIBLE, "%s", argument);
    /* Only CUDA knows whether this UUID is among the user's indexes. */
    json_t *answer = nullptr;
    CLI_TRY(launch_ask_child(find_card, argument, &answer));
    const json_int_t index = json_integer_value(json_array_get(answer, 0));
    json_decref(answer);
    return choose_index((unsigned long)index);
}
