/* Call stacks. Equal ones are shared by all processes, and symbolised when first needed. */
#pragma once

#include "tools/ctxsan/symbols/binary.h"
#include "tools/ctxsan/util/map.h"

/* What a report does with a frame, unless it shows full stacks. */
enum view {
    VIEW_FOLDED,
    VIEW_SHOWN,
    VIEW_VIA /* between the user's frame and the driver: an entry point, or an import */
};

struct stack_entry {
    const struct frame *frame;
    enum origin origin; /* the frame's own, unless its neighbours tell better */
    enum view view;
};

struct stack {
    ARRAY(struct stack_entry) entries; /* innermost first, inlined calls expanded */
    const struct frame *site;          /* the first caller outside the runtime and bindings */
    const struct frame *user_frame;    /* the user's own innermost frame, or else the site */
    const struct frame *family_frame;  /* what fingerprints take for the user's frame */
    const char *api_call; /* of the runtime or an NVIDIA library, that led to the driver; or NULL */
    const char *kernel;   /* the user's own, if this is its launch by <<<...>>> */
    enum origin caller_origin; /* of the code that called the runtime or the driver */
    bool has_user_frame;
    bool foreign_clean_up; /* an exit handler of NVIDIA's made the call */
    uint64_t site_hash, user_hash;
    uint64_t place_hash; /* of the site and the user's frame */
    uint64_t hash;       /* of every frame */

    const char *library;
    struct location **locations; /* as logged */
    size_t location_count;
    bool resolved;
};

struct stacks {
    struct map binaries, locations, stacks;
    const char *debug_dir;
};

/* Texts given to these must be interned. */
struct binary *stacks_binary(struct stacks *stacks, const char *path, const char *build_id,
                             int64_t size, int64_t mtime, bool interpreter);
struct location *stacks_native(struct stacks *stacks, struct binary *binary, uint64_t offset);
struct location *stacks_python(struct stacks *stacks, const char *function, const char *file,
                               int line, const char *cwd);
struct stack *stacks_share(struct stacks *stacks, struct location **locations, size_t count,
                           const char *library);

/* Fills in the first group of fields. A NULL stack gives an empty one. */
const struct stack *stack_resolve(struct stacks *stacks, struct stack *stack);

/* Adds a frame to a hash. Frames at one line are equal. */
uint64_t frame_hash(uint64_t hash, const struct frame *frame);

/* The rest is for the files of this folder. */

/* Origins are judged in two steps. Fingerprints rest on the first, which therefore never changes.
 */
void stack_judge_origins(struct stack *stack);
void stack_refine_origins(struct stack *stack);

/* A public function of the runtime or of one of NVIDIA's libraries, by its name. */
bool frame_is_api(const struct frame *frame);

/* Judges the entries' origins, and picks the site, the user's frame and each entry's view. */
void stack_choose_frames(struct stack *stack);
