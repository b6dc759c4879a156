/* A device's limits, its L2 cache, and the attributes that streams and nodes give kernels. */
#include "stream.h"

static size_t *limit_of(struct device *device, CUlimit limit) {
    return limit == CU_LIMIT_STACK_SIZE                 ? &device->stack_limit
           : limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE ? &device->persisting_limit
                                                        : nullptr;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
    ENTER();
    const size_t *stored = limit_of(current_context()->device, limit);
    VALID(value);
    REQUIRE(stored, CUDA_ERROR_NOT_SUPPORTED);
    *value = *stored;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
    ENTER();
    size_t *stored = limit_of(current_context()->device, limit);
    REQUIRE(stored, CUDA_ERROR_NOT_SUPPORTED);
    VALID(limit != CU_LIMIT_PERSISTING_L2_CACHE_SIZE || value <= PERSISTING_BYTES);
    *stored = value;
    return CUDA_SUCCESS;
}

CUresult cuCtxResetPersistingL2Cache(void) {
    ENTER();
    current_context()->device->has_persisting_lines = false;
    return CUDA_SUCCESS;
}

bool fake_has_persisting_lines(int device) {
    LOCKED();
    return device_at(device) && device_at(device)->has_persisting_lines;
}

static CUresult set_window(fake_traits *traits, CUaccessPolicyWindow window) {
    if (window.num_bytes > WINDOW_BYTES || window.hitRatio < 0 || window.hitRatio > 1 ||
        window.missProp == CU_ACCESS_PROPERTY_PERSISTING)
        return violation(CUDA_ERROR_INVALID_VALUE, "the access policy window is not valid");
    traits->window = window;
    return CUDA_SUCCESS;
}

CUresult set_trait(fake_traits *traits, const struct device *device, CUlaunchAttributeID attribute,
                   const CUlaunchAttributeValue *value) {
    if (attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        return set_window(traits, value->accessPolicyWindow);
    REQUIRE(attribute == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, CUDA_ERROR_NOT_SUPPORTED);
    const int domains = attribute_of(&device->profile, CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT);
    if (value->memSyncDomainMap.default_ >= domains || value->memSyncDomainMap.remote >= domains)
        return violation(CUDA_ERROR_INVALID_VALUE, "the device has %d sync domains", domains);
    traits->domains = value->memSyncDomainMap;
    return CUDA_SUCCESS;
}

CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID attribute,
                              const CUstreamAttrValue *value) {
    ENTER();
    struct stream *stream;
    VALID(value);
    TRY(find_stream(handle, &stream));
    return set_trait(&stream->traits, stream->device, attribute, value);
}
