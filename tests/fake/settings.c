/* Which driver and devices the stand-in plays. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

static const struct {
    const char *name;
    smlane_device device;
} profiles[] = {
#include "profile_rows.inc"
};

struct settings settings;

static const char *setting(const char *name, const char *usual) {
    const char *value = getenv(name);
    return value && *value ? value : usual;
}

static void add_device(const smlane_device *device) {
    if (settings.device_count == FAKE_MAX_DEVICES || device->sms > FAKE_MAX_SMS)
        give_up("there can be %d devices of %d SMs at most", FAKE_MAX_DEVICES, FAKE_MAX_SMS);
    settings.devices[settings.device_count++] = *device;
}

static const smlane_device *profile_named(const char *name, size_t length) {
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (strlen(profiles[i].name) == length && strncmp(profiles[i].name, name, length) == 0)
            return &profiles[i].device;
    give_up("SMLANE_FAKE_DEVICES: there is no profile `%.*s`", (int)length, name);
}

static void read_devices(const char *names) {
    if (strcmp(names, "none") == 0)
        return;
    while (*names) {
        const size_t length = strcspn(names, ",");
        add_device(profile_named(names, length));
        names += length + (names[length] == ',');
    }
}

static void read_driver(const char *text) {
    char *end;
    const long major = strtol(text, &end, 10);
    const long minor = *end == '.' ? strtol(end + 1, &end, 10) : -1;
    if (*end || major < 2 || major > 99 || minor < 0 || minor > 99)
        give_up("SMLANE_FAKE_DRIVER is a version such as 13.2, not `%s`", text);
    settings.driver = (int)(major * 1000 + minor * 10);
}

static void read_failure(const char *text) {
    const size_t length = isdigit((unsigned char)*text) ? 0 : strcspn(text, ":");
    const char *number = text + length + (text[length] == ':');
    char *end;
    const long nth = strtol(*number ? number : "1", &end, 10);
    if (*end || nth < 1 || nth > INT_MAX)
        give_up("SMLANE_FAKE_FAIL is N, cuName or cuName:N, not `%s`", text);
    char *call = memcpy(zeroed(length + 1), text, length);
    order_failure((fake_failure){.call = call, .skip = (unsigned)nth - 1, .times = 1});
    free(call);
}

void read_environment_once(void) {
    static bool is_read;
    if (is_read)
        return;
    is_read = true;
    read_driver(setting("SMLANE_FAKE_DRIVER", "13.0"));
    read_devices(setting("SMLANE_FAKE_DEVICES", "h100-sxm"));
    const char *failure = setting("SMLANE_FAKE_FAIL", nullptr);
    if (failure)
        read_failure(failure);
}

void fake_set_driver(int version) {
    LOCKED();
    if (is_initialized())
        give_up("set the driver before cuInit()");
    settings.driver = version;
}

void fake_set_devices(const smlane_device *devices, size_t count) {
    LOCKED();
    if (is_initialized())
        give_up("set the devices before cuInit()");
    settings.device_count = 0;
    for (size_t i = 0; i < count; i++)
        add_device(&devices[i]);
}
