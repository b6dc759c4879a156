/* A kernel node's attributes. */
#include "graph.h"

#define DEVICE_UPDATABLE CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE

static CUkernelNodeAttrValue *stored_value(struct node *node, CUkernelNodeAttrID attribute) {
    switch (attribute) {
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        return &node->attributes.cluster;
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        return &node->attributes.cooperative;
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return &node->attributes.carveout;
    default:
        return nullptr;
    }
}

static CUresult make_device_updatable(struct node *node, const CUkernelNodeAttrValue *value) {
    if (value->deviceUpdatableKernelNode.deviceUpdatable != 1)
        return violation(CUDA_ERROR_INVALID_VALUE, "a node cannot stop being device-updatable");
    node->attributes.device_node = node->object.handle;
    return CUDA_SUCCESS;
}

static CUresult set_node_trait(struct work *work, CUkernelNodeAttrID attribute,
                               const CUkernelNodeAttrValue *value) {
    struct context *context;
    TRY(find_context(work->context, &context));
    return set_trait(&work->launch.traits, context->device, attribute, value);
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode handle, CUkernelNodeAttrID attribute,
                                       const CUkernelNodeAttrValue *value) {
    ENTER();
    struct node *node;
    VALID(value);
    TRY(find_node(handle, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    if (attribute == DEVICE_UPDATABLE)
        return make_device_updatable(node, value);
    if (attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW ||
        attribute == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP)
        return set_node_trait(&node->work, attribute, value);
    CUkernelNodeAttrValue *stored = stored_value(node, attribute);
    REQUIRE(stored, CUDA_ERROR_NOT_SUPPORTED);
    *stored = *value;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode handle, CUkernelNodeAttrID attribute,
                                       CUkernelNodeAttrValue *value) {
    ENTER();
    struct node *node;
    VALID(value);
    TRY(find_node(handle, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    if (attribute == DEVICE_UPDATABLE) {
        value->deviceUpdatableKernelNode.deviceUpdatable = node->attributes.device_node != nullptr;
        value->deviceUpdatableKernelNode.devNode = node->attributes.device_node;
        return CUDA_SUCCESS;
    }
    const CUkernelNodeAttrValue *stored = stored_value(node, attribute);
    REQUIRE(stored, CUDA_ERROR_NOT_SUPPORTED);
    *value = *stored;
    return CUDA_SUCCESS;
}

bool is_clustered(const struct node *node) {
    if (node->work.type != CU_GRAPH_NODE_TYPE_KERNEL)
        return false;
    const struct kernel *kernel = peek_object(FAKE_KERNEL, node->work.launch.kernel);
    return (kernel && kernel->program->definition.cluster) ||
           node->attributes.cluster.clusterDim.x || node->attributes.cooperative.cooperative;
}
