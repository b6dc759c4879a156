#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "run/launch.h"
#include "run/variables.h"
#include "trace/record.h"
#include "trace/records.h"

#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"
#define IN_PYTHON "/../lib/python3*/site-packages/nvidia/cu13/lib"

/* `below` may be a pattern. */
static bool is_below(const char *folder, const char *below, char found[PATH_MAX]) {
    char pattern[3 * PATH_MAX], *at = pattern;
    glob_t matches;
    if (!folder || !*folder || strlen(folder) >= PATH_MAX)
        return false;
    for (; *folder; *at++ = *folder++)
        if (strchr("*?[\\", *folder))
            *at++ = '\\';
    (void)snprintf(at, PATH_MAX, "%s/" TRACE_CUPTI, below);
    const bool is_there =
        glob(pattern, 0, nullptr, &matches) == 0 && realpath(*matches.gl_pathv, found);
    globfree(&matches);
    return is_there;
}

static bool is_in_toolkit(const char *root, char found[PATH_MAX]) {
    return is_below(root, "/lib64", found) || is_below(root, "/extras/CUPTI/lib64", found) ||
           is_below(root, "/lib", found);
}

/* The program's own Python environment comes first, as it may load that copy later. */
static bool find_cupti(const char *program, char found[PATH_MAX]) {
    char own[PATH_MAX];
    return is_below(dirname(strdupa(program)), IN_PYTHON, found) ||
           is_in_toolkit(getenv("CUDA_HOME"), found) ||
           (*CLI_TOOLKIT_BIN && is_in_toolkit(CLI_TOOLKIT_BIN "/..", found)) ||
           (launch_find_own(LAUNCH_NVIDIA_WHEELS, own) == CLI_DONE &&
            is_below(own, "/lib", found)) ||
           is_in_toolkit("/usr/local/cuda", found);
}

/* Without one, the program may still have its own, or the loader may know of one. */
static int choose_cupti(const char *program) {
    char path[PATH_MAX];
    const char *given = launch_get(TRACE_CUPTI_VARIABLE);
    if (given && !realpath(given, path))
        return cli_fail(CLI_BAD_INPUT,
                        TRACE_CUPTI_VARIABLE
                        " is `%s`, which is not there: give the path of " TRACE_CUPTI
                        ", or unset it",
                        given);
    return given || find_cupti(program, path) ? launch_set(TRACE_CUPTI_VARIABLE, "%s", path)
                                              : CLI_DONE;
}

static int take_over(const char *variable, const char *library) {
    const char *old = launch_get(variable), *slash = old ? strrchr(old, '/') : nullptr;
    const char *name = slash ? slash + 1 : old;
    if (old && strcmp(name, RUN_LIBRARY) != 0 && strcmp(name, TRACE_LIBRARY) != 0)
        return cli_fail(CLI_FAILED,
                        "another profiler is in use, and CUDA takes one at a time: run without it, "
                        "or unset %s, which is %s",
                        variable, old);
    return launch_set(variable, "%s", library);
}

int record_inject(const char *program, unsigned without, unsigned long buffer_kib) {
    char library[PATH_MAX];
    CLI_TRY(launch_find_library(TRACE_LIBRARY, library));
    CLI_TRY(take_over(RUN_INJECTION_VARIABLE, library));
    CLI_TRY(take_over(NVTX_VARIABLE, library));
    CLI_TRY(choose_cupti(program));
    CLI_TRY(launch_set(TRACE_WITHOUT_VARIABLE, "%u", without));
    return launch_set(TRACE_BUFFER_VARIABLE, "%lu", buffer_kib);
}
