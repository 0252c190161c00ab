/* Calls that break no rule. One that would is passed over. */
#include "tests/programs/sequences/model.h"

enum {
    CREATED_SLOTS = 4
};

static CUcontext created[CREATED_SLOTS];
static int references;

/* A green context may be on only one thread's stack. */
static CUcontext pick_bindable(void) {
    unsigned choice = random_below(CREATED_SLOTS + 2);
    if (choice < CREATED_SLOTS)
        return created[choice];
    if (choice == CREATED_SLOTS)
        return references ? primary : NULL;
    return model_count_everywhere(view) == model_count(mine, view) ? view : NULL;
}

static void create_or_destroy(void) {
    CUcontext *slot = &created[random_below(CREATED_SLOTS)];
    if (!*slot && mine->depth < MAX_DEPTH) {
        *slot = model_create();
    } else if (*slot && model_count_everywhere(*slot) == (model_top() == *slot)) {
        model_destroy(*slot);
        *slot = NULL;
    }
}

static void push_any(void) {
    CUcontext context = pick_bindable();
    if (context && mine->depth < MAX_DEPTH)
        model_push(context);
}

static void pop_any(void) {
    if (mine->depth)
        model_pop();
}

static void set_any(void) {
    model_set(pick_bindable());
}

static void work_if_bound(void) {
    if (!mine->depth)
        return;
    MUST(cuEventCreate(&event, 0));
    MUST(cuEventRecord(event, NULL));
    MUST(cuEventDestroy(event));
}

static void retain_or_release(void) {
    if (references == 0 || random_below(3) == 0) {
        retain();
        references++;
    } else if (references > 1 || model_count_everywhere(primary) == 0) {
        MUST(cuDevicePrimaryCtxRelease(0));
        references--;
    }
}

static void create_or_destroy_green(void) {
    if (!view) {
        create_green();
    } else if (model_count_everywhere(view) == 0) {
        MUST(cuGreenCtxDestroy(green));
        view = NULL;
    }
}

void make_valid_call(void) {
    static const struct {
        unsigned percent;
        void (*call)(void);
    } calls[] = {
        {8, create_or_destroy},
        {28, push_any},
        {22, pop_any},
        {20, set_any},
        {12, work_if_bound},
        {7, retain_or_release},
        {3, create_or_destroy_green},
    };
    unsigned roll = random_below(100);
    size_t row = 0;
    while (roll >= calls[row].percent)
        roll -= calls[row++].percent;
    calls[row].call();
}

void end_all_contexts(void) {
    for (int i = 0; i < CREATED_SLOTS; i++) {
        if (created[i])
            model_destroy(created[i]);
        created[i] = NULL;
    }
    if (view)
        MUST(cuGreenCtxDestroy(green));
    view = NULL;
    for (; references > 0; references--)
        MUST(cuDevicePrimaryCtxRelease(0));
}
