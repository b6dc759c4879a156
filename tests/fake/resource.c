/* Splitting resources, and describing a green context with them. */
#include <string.h>

#include "device.h"

#define BAD_CONFIGURATION CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION

/* What the stand-in keeps in a CUdevResource's padding. */
struct hidden {
    CUdevice device;
    uint64_t split; /* 0 unless a split made it */
    struct sms sms;
};

static_assert(sizeof(struct hidden) <= sizeof((CUdevResource){0}._internal_padding), "it fits");

/* A split under way. */
struct split {
    const struct device *device;
    uint64_t number;
    struct sms left;
};

static unsigned usual_alignment(const struct device *device) {
    return device->profile.clusters[2] ? GROUP : PAIR;
}

static struct hidden hidden_in(const CUdevResource *resource) {
    struct hidden hidden;
    memcpy(&hidden, resource->_internal_padding, sizeof hidden);
    return hidden;
}

static CUdevResource sm_resource(struct hidden hidden, unsigned alignment) {
    CUdevResource resource = {.type = CU_DEV_RESOURCE_TYPE_SM};
    resource.sm.smCount = count_sms(&hidden.sms);
    resource.sm.minSmPartitionSize = resource.sm.smCoscheduledAlignment = alignment;
    memcpy(resource._internal_padding, &hidden, sizeof hidden);
    return resource;
}

static bool is_queue_config(CUdevResourceType type) {
    return (int)type == SML_RESOURCE_QUEUE_CONFIG && settings.driver >= SML_NEWER_VERSION;
}

CUresult describe_resource(const struct device *device, const struct sms *sms,
                           CUdevResourceType type, CUdevResource *resource) {
    VALID(resource);
    if (type == CU_DEV_RESOURCE_TYPE_SM) {
        *resource = sm_resource((struct hidden){device->index, 0, *sms}, usual_alignment(device));
        return CUDA_SUCCESS;
    }
    if (!is_queue_config(type))
        return violation(CUDA_ERROR_INVALID_RESOURCE_TYPE, "no resource has type %d", (int)type);
    const sml_queue_config config = {device->index, device->profile.connections, 0};
    *resource = (CUdevResource){.type = type};
    memcpy(resource->_oversize, &config, sizeof config);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDevResource(CUdevice index, CUdevResource *resource, CUdevResourceType type) {
    ENTER();
    const struct device *device = device_at(index);
    REQUIRE(device, CUDA_ERROR_INVALID_DEVICE);
    return describe_resource(device, &device->sms, type, resource);
}

CUresult cuCtxGetDevResource(CUcontext handle, CUdevResource *resource, CUdevResourceType type) {
    ENTER();
    struct context *context;
    TRY(find_context(handle, &context));
    return describe_resource(context->device, &context->sms, type, resource);
}

static CUresult begin_split(const CUdevResource *input, struct split *split) {
    VALID(input);
    const struct hidden hidden = hidden_in(input);
    if (input->type != CU_DEV_RESOURCE_TYPE_SM || !device_at(hidden.device))
        return violation(CUDA_ERROR_INVALID_RESOURCE_TYPE, "the input is no SM resource");
    if (hidden.split)
        return violation(BAD_CONFIGURATION, "a split's result is split again without a context");
    *split = (struct split){device_at(hidden.device), unique_number(), hidden.sms};
    return CUDA_SUCCESS;
}

static CUdevResource result_of(const struct split *split, struct sms sms, unsigned alignment) {
    return sm_resource((struct hidden){split->device->index, split->number, sms}, alignment);
}

static bool cut_piece(struct split *split, struct cut cut, CUdevResource *result) {
    struct sms piece;
    if (!cut_sms(split->device, &split->left, cut, &piece))
        return false;
    if (result)
        *result = result_of(split, piece, cut.coscheduled);
    return true;
}

static CUresult end_split(const struct split *split, CUdevResource *remainder) {
    if (remainder)
        *remainder = count_sms(&split->left) ? result_of(split, split->left, PAIR)
                                             : (CUdevResource){CU_DEV_RESOURCE_TYPE_INVALID};
    return CUDA_SUCCESS;
}

static struct cut cut_by_count(const struct split *split, unsigned flags, unsigned least) {
    const bool is_fine = flags & CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING;
    const unsigned step = is_fine ? PAIR : usual_alignment(split->device);
    const unsigned sms = least ? (least + step - 1) / step * step : step;
    const bool is_wide = flags == CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE &&
                         sms >= WIDE_GROUP &&
                         count_clusters(split->device, &split->left, WIDE_GROUP);
    return (struct cut){sms, is_wide ? WIDE_GROUP : step, true};
}

CUresult cuDevSmResourceSplitByCount(CUdevResource *result, unsigned *count,
                                     const CUdevResource *input, CUdevResource *remainder,
                                     unsigned flags, unsigned least) {
    ENTER();
    struct split split;
    VALID(count);
    TRY(begin_split(input, &split));
    REQUIRE(least <= count_sms(&split.left), BAD_CONFIGURATION);
    const struct cut cut = cut_by_count(&split, flags, least);
    const unsigned wanted = result ? *count : UINT_MAX;
    for (*count = 0; *count < wanted && cut_piece(&split, cut, result ? &result[*count] : nullptr);)
        ++*count;
    return end_split(&split, remainder);
}

static CUresult cut_structured(struct split *split, const sml_group_params *group,
                               CUdevResource *result) {
    const unsigned usual = usual_alignment(split->device);
    const struct cut cut = {group->sms, group->coscheduled ? group->coscheduled : usual,
                            group->flags & SML_GROUP_BACKFILL};
    REQUIRE(cut.sms, CUDA_ERROR_NOT_SUPPORTED); /* discovery */
    if (cut.sms % (cut.backfill ? PAIR : cut.coscheduled) || cut.coscheduled % PAIR ||
        (usual == PAIR && cut.coscheduled != PAIR))
        return violation(BAD_CONFIGURATION, "%u SMs cannot be co-scheduled by %u", cut.sms,
                         cut.coscheduled);
    return cut_piece(split, cut, result) ? CUDA_SUCCESS : BAD_CONFIGURATION;
}

CUresult cuDevSmResourceSplit(CUdevResource *result, unsigned count, const CUdevResource *input,
                              CUdevResource *remainder, unsigned flags,
                              CU_DEV_SM_RESOURCE_GROUP_PARAMS *params) {
    ENTER();
    struct split split;
    VALID(count && params && flags == 0);
    TRY(begin_split(input, &split));
    for (unsigned i = 0; i < count; i++)
        TRY(cut_structured(&split, (const void *)&params[i], result ? &result[i] : nullptr));
    return end_split(&split, remainder);
}

static CUresult add_sms(struct descriptor *draft, const CUdevResource *first,
                        const CUdevResource *resource) {
    const struct hidden hidden = hidden_in(resource);
    if (resource == first) {
        draft->sms = hidden.sms;
        return CUDA_SUCCESS;
    }
    if (!hidden.split || hidden.split != hidden_in(first).split)
        return violation(BAD_CONFIGURATION, "the SMs come from different splits");
    if (settings.driver >= SML_NEWER_VERSION &&
        resource->sm.smCoscheduledAlignment != first->sm.smCoscheduledAlignment)
        return violation(BAD_CONFIGURATION, "the SMs have different alignments");
    unite_sms(&draft->sms, &hidden.sms);
    return CUDA_SUCCESS;
}

static CUresult add_queues(struct descriptor *draft, const CUdevResource *resource) {
    sml_queue_config config;
    if (!is_queue_config(resource->type))
        return violation(CUDA_ERROR_INVALID_RESOURCE_TYPE, "a resource is not valid");
    memcpy(&config, resource->_oversize, sizeof config);
    if (config.device != draft->device->index || !config.concurrency_limit)
        return violation(BAD_CONFIGURATION, "the work queues are none, or another device's");
    if (config.sharing_scope == SML_QUEUES_BALANCED)
        draft->balanced_queues = config.concurrency_limit;
    return CUDA_SUCCESS;
}

static CUresult draft_descriptor(struct descriptor *draft, const CUdevResource *resources,
                                 const CUdevResource *end) {
    const CUdevResource *first = resources;
    while (first < end && first->type != CU_DEV_RESOURCE_TYPE_SM)
        first++;
    if (first == end || !(draft->device = device_at(hidden_in(first).device)))
        return violation(CUDA_ERROR_INVALID_RESOURCE_TYPE, "there is no SM resource");
    for (const CUdevResource *resource = resources; resource < end; resource++)
        TRY(resource->type == CU_DEV_RESOURCE_TYPE_SM ? add_sms(draft, first, resource)
                                                      : add_queues(draft, resource));
    return CUDA_SUCCESS;
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *handle, CUdevResource *resources,
                                   unsigned count) {
    ENTER();
    struct descriptor draft = {0};
    VALID(handle && resources);
    TRY(draft_descriptor(&draft, resources, resources + count));
    struct descriptor *descriptor = create_object(FAKE_DESCRIPTOR, sizeof *descriptor);
    draft.object = descriptor->object;
    *descriptor = draft;
    *handle = descriptor->object.handle;
    return CUDA_SUCCESS;
}
