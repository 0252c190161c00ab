/* Uses libgcc's unwinder, as glibc's backtrace does, since that also tells where each frame is. */
#include "shim/unwind/native_frames.h"

#include "shim/host/dl_error.h"
#include "shim/host/route.h"

#include <dlfcn.h>
#include <unwind.h>

#ifdef __x86_64__
#define FRAME_POINTER 6
#else
#define FRAME_POINTER 29
#endif

#define FUNCTIONS(X) X(_Unwind_GetIP) X(_Unwind_GetCFA) X(_Unwind_GetGR) X(_Unwind_Backtrace)

static struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name
#define POINTER(name) __typeof__(name) *_Atomic name;
    FUNCTIONS(POINTER)
} libgcc;

extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

void native_frames_prepare(void) {
    static _Atomic bool tried;
    if (tried)
        return;
    void *program_error = dl_error_hide();
    void *library = ((__typeof__(dlopen) *)route_glibc("dlopen"))("libgcc_s.so.1", RTLD_NOW);
    if (library) {
#define FIND(name) libgcc.name = route_next()(library, #name);
        FUNCTIONS(FIND)
    }
    dl_error_restore(program_error);
    tried = true;
}

struct reading {
    struct native_frames *frames;
    unsigned most;
    uintptr_t last_link; /* where the last return address lay; 0 once one was not found */
    uintptr_t last_position, last_frame_pointer;
};

static bool is_ours(uintptr_t address) {
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
}

/* Where the frame before this one keeps its way back. `position` is where that frame ends. */
static uintptr_t place_of_link(const struct reading *reading, uintptr_t position) {
#ifdef __x86_64__
    (void)reading;
    return position - sizeof(void *);
#else
    (void)position;
    return reading->last_frame_pointer + sizeof(void *);
#endif
}

/* A signal's frame, or a switch of stacks, ends the links. */
__attribute__((no_sanitize("address", "thread"))) static void
add_link(struct reading *reading, uintptr_t address, uintptr_t position) {
    uintptr_t place = place_of_link(reading, position);
    uintptr_t words = (place - reading->last_link) / sizeof(void *);
    if (!reading->last_link || place % sizeof(void *) || place < reading->last_position ||
        place >= position || words > MAX_LINK_WORDS ||
        link_address(*(const uintptr_t *)place) != address) {
        reading->last_link = 0;
        return;
    }
    reading->frames->links[reading->frames->link_count++] = words << LINK_ADDRESS_BITS | address;
    reading->last_link = place;
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *user) {
    struct reading *reading = user;
    struct native_frames *frames = reading->frames;
    uintptr_t address = libgcc._Unwind_GetIP(context), position = libgcc._Unwind_GetCFA(context);
    if (!frames->count && is_ours(address))
        return _URC_NO_REASON;
    if (!address || (frames->count && position == reading->last_position))
        return _URC_END_OF_STACK;
    if (frames->count)
        add_link(reading, address, position);
    else if (position - sizeof(void *) != reading->last_link)
        reading->last_link = 0;
    frames->addresses[frames->count++] = (void *)address;
    reading->last_position = position;
    frames->outermost_frame_pointer = reading->last_frame_pointer =
        libgcc._Unwind_GetGR(context, FRAME_POINTER);
    return frames->count < reading->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void native_frames_read(struct native_frames *frames, struct caller caller, unsigned most) {
    struct reading reading = {frames, most, caller.stack ? caller.stack - sizeof(void *) : 0, 0, 0};
    frames->count = frames->link_count = 0;
    if (libgcc._Unwind_Backtrace)
        libgcc._Unwind_Backtrace(note_frame, &reading);
    if (!frames->count && caller.address)
        frames->addresses[frames->count++] = (void *)caller.address;
}
