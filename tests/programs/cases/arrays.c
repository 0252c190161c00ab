/* Arrays, texture and surface objects, and handles inside structures, after their context. */
#include "tests/programs/common/steps.h"

static CUarray array;
static CUtexObject texture;
static CUsurfObject surface;
static const CUDA_TEXTURE_DESC sampling;
static const CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = 64,
                                              .Format = CU_AD_FORMAT_FLOAT,
                                              .NumChannels = 1,
                                              .Flags = CUDA_ARRAY3D_SURFACE_LDST};
static float values[64];

static void make_array_and_objects(void) {
    MUST(cuArray3DCreate(&array, &shape)); /* @array */
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = array};
    MUST(cuTexObjectCreate(&texture, &resource, &sampling, NULL)); /* @texture */
    MUST(cuSurfObjectCreate(&surface, &resource));                 /* @surface */
}

static void outlive_context(void) {
    create(&b);
    create(&a);
    make_array_and_objects();
    SHOW(cuCtxDestroy(a)); /* @ended */
}

SCENARIO(copy_to_dead_array) {
    outlive_context();
    SHOW(cuMemcpyHtoA(array, 0, values, sizeof values)); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(dead_array_in_2d_copy) {
    outlive_context();
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                          .srcArray = array,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = values,
                          .WidthInBytes = sizeof values,
                          .Height = 1};
    SHOW(cuMemcpy2DAsync(&copy, NULL)); /* @used */
    SHOW(cuCtxDestroy(b));
}

/* A structure's unused fields may hold anything. */
SCENARIO(dead_array_in_unused_field) {
    float copied[64];
    outlive_context();
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = values,
                          .srcArray = array,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = copied,
                          .WidthInBytes = sizeof values,
                          .Height = 1};
    SHOW(cuMemcpy2D(&copy));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(texture_of_dead_array) {
    outlive_context();
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = array};
    SHOW(cuTexObjectCreate(&texture, &resource, &sampling, NULL)); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(level_of_dead_mipmapped_array) {
    CUmipmappedArray mipmap;
    create(&b);
    create(&a);
    MUST(cuMipmappedArrayCreate(&mipmap, &shape, 2));  /* @mipmap */
    MUST(cuMipmappedArrayGetLevel(&array, mipmap, 0)); /* @level */
    SHOW(cuCtxDestroy(a));                             /* @ended */
    SHOW(cuMemcpyHtoA(array, 0, values, 4));           /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(dead_texture_destroyed) {
    outlive_context();
    cuTexObjectDestroy(texture); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(dead_surface_destroyed) {
    outlive_context();
    cuSurfObjectDestroy(surface); /* @used */
    SHOW(cuCtxDestroy(b));
}

/* Every context gives its first objects the same numbers. */
SCENARIO(objects_numbered_like_dead_ones) {
    create(&b);
    make_array_and_objects();
    CUarray own_array = array;
    CUtexObject own_texture = texture;
    CUsurfObject own_surface = surface;
    create(&a);
    make_array_and_objects();
    SHOW(cuCtxDestroy(a));
    SHOW(cuTexObjectDestroy(own_texture));
    SHOW(cuSurfObjectDestroy(own_surface));
    SHOW(cuArrayDestroy(own_array));
    make_array_and_objects();
    SHOW(cuMemcpyHtoA(array, 0, values, sizeof values));
    SHOW(cuTexObjectDestroy(texture));
    SHOW(cuCtxDestroy(b));
}

SCENARIO(dead_function_in_node_parameters) {
    CUgraph graph;
    CUgraphNode node;
    create(&b);
    create(&a);
    CUgraphNodeParams kernel = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
    kernel.kernel.func = load_kernel(); /* @made */
    SHOW(cuCtxDestroy(a));              /* @ended */
    MUST(cuGraphCreate(&graph, 0));
    cuGraphAddNode_v2(&node, graph, NULL, NULL, 0, &kernel); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(dead_event_in_launch_attributes) {
    create(&b);
    CUfunction function = load_kernel();
    create(&a);
    MUST(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)); /* @made */
    SHOW(cuCtxDestroy(a));                                /* @ended */
    CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT,
                                   .value.launchCompletionEvent.event = event};
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, .attrs = &attribute, .numAttrs = 1};
    cuLaunchKernelEx(&config, function, NULL, NULL); /* @used */
    SHOW(cuCtxDestroy(b));
}
