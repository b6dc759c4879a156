#include "lane/nvtx.h"

#include <nvtx3/nvToolsExtCuda.h>
#include <stdio.h>

enum { NAME_BYTES = 2 * SML_LABEL_BYTES };

nvtxDomainHandle_t _Atomic sml_nvtx_domain;

static void create_domain(void) {
    sml_nvtx_domain = nvtxDomainCreateA(SML_NVTX_DOMAIN);
}

static void name(const smlane_lane *lane, const sml_partition *home, CUstream stream,
                 const char *role, bool names_context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char text[NAME_BYTES];
    pthread_once(&once, create_domain);
    if (!sml_is_profiled())
        return;
    const int length =
        snprintf(text, sizeof text, SML_NAME_START " %s (%u SMs%s)", lane->grant->name, home->sms,
                 home->owns_queues ? SML_NAME_OWN_QUEUES : "");
    if (names_context)
        nvtxNameCuContextA(home->context, text);
    (void)snprintf(text + length, sizeof text - (size_t)length, ": %s", role);
    nvtxNameCuStreamA(stream, text);
}

void sml_name_home(const smlane_lane *lane, const sml_partition *partition, CUstream stream,
                   const char *role) {
    name(lane, partition, stream, role, partition->green != nullptr);
}

void sml_name_stream(const smlane_lane *lane, CUstream stream, const char *role) {
    name(lane, lane->partition, stream, role, false);
}

void sml_name_job(const smlane_lane *lane, CUstream stream, char label[SML_LABEL_BYTES]) {
    static atomic_uint jobs;
    char role[sizeof SML_ROLE_JOB " 4294967295"];
    (void)snprintf(role, sizeof role, SML_ROLE_JOB " %u", ++jobs);
    (void)snprintf(label, SML_LABEL_BYTES, "%s in %s", role, lane->grant->name);
    sml_name_stream(lane, stream, role);
}

void sml_name_stand_in(CUstream stream, const char *role) {
    char text[NAME_BYTES];
    (void)snprintf(text, sizeof text, SML_NAME_START ": %s", role);
    nvtxNameCuStreamA(stream, text);
}

void sml_range_push(const char *verb, const char *label) {
    char text[NAME_BYTES];
    (void)snprintf(text, sizeof text, "%s %s", verb, label);
    const nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message.ascii = text};
    (void)nvtxDomainRangePushEx(sml_nvtx_domain, &event);
}

void sml_range_pop(void) {
    (void)nvtxDomainRangePop(sml_nvtx_domain);
}
