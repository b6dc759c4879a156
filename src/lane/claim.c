/* Copies of the library share no variable, but they share the descriptor table. A claim is a memory
 * file named after the device, which holds a description of its holder. */
#include "lane/claim.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

static const char anchor; /* any address in this copy of the library */

static smlane_status system_failure(const char *step) {
    return sml_fail(SMLANE_NO_RESOURCES, "cannot claim the device: %s: %s", step, strerror(errno));
}

static smlane_status refuse_if_held(const sml_device *device, DIR *descriptors, const char *name) {
    char wanted[128];
    const int length = snprintf(wanted, sizeof wanted, "/memfd:%s", name);
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        char target[sizeof wanted];
        /* NOLINTNEXTLINE(*.StdCLibraryFunctions): an open folder has a descriptor */
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target) < length ||
            memcmp(target, wanted, (size_t)length) != 0)
            continue;
        char holder[SML_ERROR_BYTES / 2] = "";
        if (pread((int)strtol(entry->d_name, nullptr, 10), holder, sizeof holder - 1, 0) > 0)
            return sml_fail(SMLANE_BUSY,
                            "device %d is already divided by %s. Use that handle, or "
                            "close it first",
                            device->index, holder);
    }
    return SMLANE_OK;
}

static smlane_status create(const char *name, const char *layout, int *descriptor) {
    Dl_info library = {0};
    (void)dladdr(&anchor, &library);
    const int file = memfd_create(name, MFD_CLOEXEC);
    if (file < 0)
        return system_failure("memfd_create");
    if (dprintf(file, "\"%.200s%s\", which thread %d opened through %s", layout,
                strlen(layout) > 200 ? "..." : "", (int)gettid(),
                library.dli_fname ? library.dli_fname : "the program") < 0) {
        const smlane_status status = system_failure("write");
        (void)close(file);
        return status;
    }
    *descriptor = file;
    return SMLANE_OK;
}

smlane_status sml_claim(const sml_device *device, const char *layout, int *descriptor) {
    char name[64];
    (void)snprintf(name, sizeof name, "smlane:%s", device->description.uuid);
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return system_failure("/proc/self/fd");
    /* Looking and claiming must be one step, and every copy can lock this folder. */
    int locked;
    do
        locked = flock(dirfd(descriptors), LOCK_EX);
    while (locked != 0 && errno == EINTR);
    smlane_status status =
        locked ? system_failure("flock") : refuse_if_held(device, descriptors, name);
    if (!status)
        status = create(name, layout, descriptor);
    (void)flock(dirfd(descriptors), LOCK_UN); /* a child forked meanwhile would keep it locked */
    (void)closedir(descriptors);
    return status;
}
