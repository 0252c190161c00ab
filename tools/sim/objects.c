#include "tools/sim/objects.h"

#include "tools/sim/identify.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OBJECTS = 1 << 18
};

static struct object slots[MAX_OBJECTS];
static size_t slots_used;
static struct object *free_slots[OBJECT_KIND_COUNT];
static unsigned last_id;

CUresult object_new(enum object_kind kind, CUcontext owner, struct object *parent, void *handle) {
    struct object *slot = free_slots[kind];
    if (slot)
        free_slots[kind] = slot->next_free;
    else if (slots_used < MAX_OBJECTS)
        slot = &slots[slots_used++];
    else
        return CUDA_ERROR_OUT_OF_MEMORY;
    *slot = (struct object){
        .kind = kind, .alive = true, .id = ++last_id, .owner = owner, .parent = parent};
    memcpy(handle, &slot, sizeof slot);
    return CUDA_SUCCESS;
}

struct object *object_next(struct object *previous) {
    for (struct object *slot = previous ? previous + 1 : slots; slot < slots + slots_used; slot++)
        if (slot->alive)
            return slot;
    return NULL;
}

struct object *object_named(enum object_kind kind, CUcontext owner, const struct object *parent,
                            const char *name) {
    for (struct object *object = NULL; (object = object_next(object));)
        if (object->kind == kind && object->owner == owner && object->parent == parent &&
            strcmp(object->text, name) == 0)
            return object;
    return NULL;
}

static void free_slot(struct object *object) {
    if (object->on_free)
        object->on_free(object);
    free(object->text);
    free(object->data);
    object->alive = false;
    object->next_free = free_slots[object->kind];
    free_slots[object->kind] = object;
}

void object_free(struct object *object) {
    free_slot(object);
    if (object->kind != MODULE && object->kind != LIBRARY && object->kind != GRAPH &&
        object->kind != MIPMAPPED_ARRAY)
        return;
    for (struct object *child = NULL; (child = object_next(child));)
        if (child->parent == object)
            free_slot(child);
}

void objects_orphan(CUcontext owner) {
    for (struct object *object = NULL; (object = object_next(object));) {
        if (object->owner != owner)
            continue;
        if (owner->kind == GREEN && driver_version() >= 13010) { /* as that cuda.h says */
            object->detached = true;
            object->owner = owner->sharing;
            continue;
        }
        free_slot(object);
        object->orphaned = true;
        object->freed =
            owner->kind == CREATED && (object->kind == STREAM || object->kind == GRAPH_EXEC);
    }
}

struct object *object_slot(const void *handle) {
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)slots;
    bool valid = offset < slots_used * sizeof *slots && offset % sizeof *slots == 0;
    return valid ? &slots[offset / sizeof *slots] : NULL;
}

CUresult object_find(enum object_kind kind, const void *handle, struct object **object) {
    struct object *slot = object_slot(handle);
    REFUSE(!slot || slot->kind != kind, CUDA_ERROR_INVALID_HANDLE);
    if (slot->freed)
        driver_crash();
    REFUSE(!slot->alive,
           slot->orphaned ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_HANDLE);
    *object = slot;
    return CUDA_SUCCESS;
}

CUresult object_destroy(enum object_kind kind, const void *handle) {
    struct object *object;
    TRY(object_find(kind, handle, &object));
    object_free(object);
    return CUDA_SUCCESS;
}

CUresult stand_in_identify(void *handle, struct identity *identity) {
    ENTER_LOCKED();
    if (context_is_handle(handle)) {
        CUcontext context = handle;
        TRY(context_check_query(context));
        *identity = (struct identity){(unsigned)context->id, context->device};
        return CUDA_SUCCESS;
    }
    struct object *object = object_slot(handle);
    REQUIRE(object);
    if (!object->alive)
        driver_journal("asked about a dead object");
    REQUIRE(object->alive);
    *identity = (struct identity){object->id, object->owner ? object->owner->device : 0};
    return CUDA_SUCCESS;
}
