/* Compiled twice, as two versions of cuda.h cannot meet in one file: once as the library sees the
 * driver, and once, with NEWER, as the newer headers declare it. */
#include "facts.h"

#include <cudaTypedefs.h>

#ifdef NEWER
static_assert(CUDA_VERSION >= 13010, "these headers are older than CUDA 13.1");
#define PICK(ours, newer) newer
#else
#include "driver/newer.h"
#define PICK(ours, newer) ours
#endif

#define GROUP PICK(sml_group_params, CU_DEV_SM_RESOURCE_GROUP_PARAMS)
#define QUEUES PICK(sml_queue_config, CUdevWorkqueueConfigResource)
#define SPLIT PICK(sml_split_fn, PFN_cuDevSmResourceSplit_v13010)

#define QUOTE(text) #text
#define FACT(expression) {QUOTE(expression), expression}
#define TYPE(type) FACT(sizeof(type)), FACT(alignof(type))
#define FIELD(type, field) FACT(offsetof(type, field)), FACT(sizeof(((type *)0)->field))

/* Each side matches one signature, but for its own name for the last struct. */
typedef CUresult (*split_signature)(CUdevResource *, unsigned, const CUdevResource *,
                                    CUdevResource *, unsigned, GROUP *);
static_assert(__builtin_types_compatible_p(SPLIT, split_signature),
              "cuDevSmResourceSplit has another signature");

const abi_fact PICK(our_facts, newer_facts)[] = {
    FACT(PICK(SML_NEWER_VERSION, 13010)), /* the version in SPLIT's name */
    FACT(PICK(SML_GROUP_BACKFILL, CU_DEV_SM_RESOURCE_GROUP_BACKFILL)),
    FACT(PICK(SML_RESOURCE_QUEUE_CONFIG, CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG)),
    FACT(PICK(SML_QUEUES_BALANCED, CU_WORKQUEUE_SCOPE_GREEN_CTX_BALANCED)),
    FACT(CU_DEV_RESOURCE_TYPE_SM),

    TYPE(GROUP),
    FIELD(GROUP, PICK(sms, smCount)),
    FIELD(GROUP, PICK(coscheduled, coscheduledSmCount)),
    FIELD(GROUP, PICK(preferred_coscheduled, preferredCoscheduledSmCount)),
    FIELD(GROUP, flags),
    /* Later versions take new fields from the start of it, which count only under new flags. */
    FACT(offsetof(GROUP, reserved) + sizeof(((GROUP *)0)->reserved)),

    TYPE(QUEUES),
    FIELD(QUEUES, device),
    FIELD(QUEUES, PICK(concurrency_limit, wqConcurrencyLimit)),
    FIELD(QUEUES, PICK(sharing_scope, sharingScope)),

    /* Not its alignment: 13.1 put a pointer in what was the end of `_oversize`. */
    FACT(sizeof(CUdevResource)),
    FIELD(CUdevResource, type),
    FIELD(CUdevResource, sm.smCount),
    FIELD(CUdevResource, sm.minSmPartitionSize),
    FIELD(CUdevResource, sm.smCoscheduledAlignment),
    FACT(offsetof(CUdevResource, PICK(_oversize, wqConfig))),
    {nullptr, 0},
};
