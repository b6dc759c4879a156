/* A device as JSON, written and read. Fields that this version does not know are ignored. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "input.h"

#define FORMAT "smlane-profile"
enum { FORMAT_VERSION = 1, MAX_BYTES = 65536, FIRST_WITH_CLUSTERS = 9 };

static const char *const cluster_sizes[] = {"2", "4", "8", "16"};

const char *cli_driver_version(const smlane_device *device) {
    static char text[32];
    (void)snprintf(text, sizeof text, "%u.%u", device->driver / 1000, device->driver % 1000 / 10);
    return text;
}

json_t *cli_profile_json(const smlane_device *device) {
    json_t *clusters = json_object();
    for (size_t i = 0; i < 4; i++)
        json_object_set_new(clusters, cluster_sizes[i], json_integer(device->clusters[i]));
    return json_pack("{ss si ss ss* so si so si so sb sb}", "format", FORMAT, "format_version",
                     FORMAT_VERSION, "name", device->name, "uuid",
                     device->uuid[0] ? device->uuid : nullptr, "compute_capability",
                     json_sprintf("%u.%u", device->major, device->minor), "sms", (int)device->sms,
                     "clusters", clusters, "connections", (int)device->connections, "driver",
                     json_string(cli_driver_version(device)), "structured_split",
                     device->structured_split, "balanced_queues", device->balanced_queues);
}

/* A JSON object, with what messages call it. */
typedef struct fields {
    const json_t *object;
    const char *path, *within;
} fields;

static int bad_field(const fields *from, const char *key, const char *wanted) {
    return cli_fail(CLI_BAD_INPUT, "%s: \"%s\"%s %s %s", from->path, key, from->within,
                    json_object_get(from->object, key) ? "must be" : "is missing: it is", wanted);
}

static int read_count(const fields *from, const char *key, unsigned least, unsigned most,
                      unsigned *count) {
    const json_t *field = json_object_get(from->object, key);
    const double value = json_number_value(field);
    if (json_is_number(field) && value >= least && value <= most && value == (unsigned)value) {
        *count = (unsigned)value;
        return CLI_DONE;
    }
    char wanted[64];
    (void)snprintf(wanted, sizeof wanted, "a whole number from %u to %u", least, most);
    return bad_field(from, key, wanted);
}

static int read_flag(const fields *from, const char *key, bool *flag) {
    const json_t *field = json_object_get(from->object, key);
    *flag = json_is_true(field);
    return json_is_boolean(field) ? CLI_DONE : bad_field(from, key, "true or false");
}

static bool is_printable(const char *text) {
    while (*text && !iscntrl((unsigned char)*text))
        text++;
    return *text == '\0';
}

static int read_string(const fields *from, const char *key, char *text, size_t capacity) {
    const char *value = json_string_value(json_object_get(from->object, key));
    if (value && strlen(value) < capacity && is_printable(value)) {
        memcpy(text, value, strlen(value) + 1);
        return CLI_DONE;
    }
    char wanted[64];
    (void)snprintf(wanted, sizeof wanted, "a printable string of at most %zu bytes", capacity - 1);
    return bad_field(from, key, wanted);
}

static int read_version(const fields *from, const char *key, unsigned *major, unsigned *minor) {
    const char *value = json_string_value(json_object_get(from->object, key));
    char before[3], after[3], extra;
    if (!value || sscanf(value, "%2[0-9].%2[0-9]%c", before, after, &extra) != 2)
        return bad_field(from, key, "a version in quotes, such as \"13.0\"");
    *major = (unsigned)strtoul(before, nullptr, 10);
    *minor = (unsigned)strtoul(after, nullptr, 10);
    return CLI_DONE;
}

static int read_format(const fields *from) {
    const char *format = json_string_value(json_object_get(from->object, "format"));
    if (!format || strcmp(format, FORMAT) != 0)
        return cli_fail(CLI_BAD_INPUT,
                        "%s is not a device profile, as it lacks \"format\": \"" FORMAT
                        "\": record one with `smlane info --json`",
                        from->path);
    unsigned version;
    CLI_TRY(read_count(from, "format_version", 1, UINT32_MAX, &version));
    if (version > FORMAT_VERSION)
        return cli_fail(CLI_BAD_INPUT,
                        "%s has format version %u, and smlane %s reads version %d: use a newer "
                        "smlane, or record the profile again with this one",
                        from->path, version, smlane_version(), FORMAT_VERSION);
    return CLI_DONE;
}

static int read_clusters(const fields *from, smlane_device *device) {
    const fields sizes = {json_object_get(from->object, "clusters"), from->path,
                          " in \"clusters\""};
    if (!json_is_object(sizes.object))
        return bad_field(from, "clusters", "an object with the keys \"2\", \"4\", \"8\", \"16\"");
    unsigned halves = device->major >= FIRST_WITH_CLUSTERS ? device->sms : 0;
    for (size_t i = 0; i < 4; i++) {
        /* Where a cluster fits, so do two of half its size. */
        CLI_TRY(read_count(&sizes, cluster_sizes[i], 0, halves / 2, &device->clusters[i]));
        halves = device->clusters[i];
    }
    return CLI_DONE;
}

static int read_device(const fields *from, smlane_device *device) {
    unsigned major, minor;
    CLI_TRY(read_format(from));
    CLI_TRY(read_string(from, "name", device->name, sizeof device->name));
    if (json_object_get(from->object, "uuid"))
        CLI_TRY(read_string(from, "uuid", device->uuid, sizeof device->uuid));
    CLI_TRY(read_version(from, "compute_capability", &device->major, &device->minor));
    CLI_TRY(read_count(from, "sms", 2, CLI_MOST_SMS, &device->sms));
    CLI_TRY(read_clusters(from, device));
    CLI_TRY(read_count(from, "connections", 1, SMLANE_MAX_STREAMS, &device->connections));
    CLI_TRY(read_version(from, "driver", &major, &minor));
    device->driver = major * 1000 + minor * 10;
    CLI_TRY(read_flag(from, "structured_split", &device->structured_split));
    return read_flag(from, "balanced_queues", &device->balanced_queues);
}

static int read_file(const char *path, char *text, size_t capacity) {
    struct stat kind;
    if (stat(path, &kind) == 0 && !S_ISREG(kind.st_mode) && !S_ISFIFO(kind.st_mode))
        return cli_fail(CLI_BAD_INPUT, "%s is not a file or a pipe, so it is not a profile", path);
    FILE *file = fopen(path, "rb");
    if (!file)
        return cli_fail(CLI_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    const int status = cli_read_text(file, path, text, capacity);
    (void)fclose(file);
    return status;
}

int cli_read_profile(const char *path, smlane_device *device) {
    char text[MAX_BYTES + 2];
    CLI_TRY(read_file(path, text, sizeof text));
    if (strlen(text) > MAX_BYTES)
        return cli_fail(CLI_BAD_INPUT, "%s is over %d bytes, too large for a profile", path,
                        MAX_BYTES);
    const size_t mark = strlen(CLI_BYTE_ORDER_MARK);
    const char *json = strncmp(text, CLI_BYTE_ORDER_MARK, mark) == 0 ? text + mark : text;
    json_error_t error;
    json_t *root = json_loads(json, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        return cli_fail(CLI_BAD_INPUT, "%s is not valid JSON: line %d, column %d: %s", path,
                        error.line, error.column, error.text);
    *device = SMLANE_DEVICE();
    const int status = read_device(&(fields){root, path, ""}, device);
    json_decref(root);
    return status;
}
