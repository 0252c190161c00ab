/* What a thread keeps of stream captures and callbacks. */
#pragma once

struct thread_streams {
    int capture_mode;
};
