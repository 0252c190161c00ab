/* The handles and steps that the programs are written in. Steps print the driver's answers. */
#pragma once

#include "tests/programs/common/cuda13.h"
#include "tests/programs/common/program.h"

/* A program that starts with cuInit. */
#define SCENARIO(name)                 \
    static void scenario_##name(void); \
    PROGRAM(name) {                    \
        initialise();                  \
        scenario_##name();             \
    }                                  \
    static void scenario_##name(void)

enum {
    BYTES = 4096
};

extern CUcontext a, b, primary, popped;
extern CUcontext view; /* the green context, converted */
extern CUgreenCtx green;
extern CUstream stream;
extern CUevent event;
extern CUdeviceptr mem;
extern CUmodule module;

/* Silent; a failure ends the program. */
void initialise(void);
void create(CUcontext *context);
void create_floating(CUcontext *context);
void retain(void);
CUdevResourceDesc sixteen_sms(void);
void create_unconverted_green(void);
void create_green(void);
CUfunction load_kernel(void);

CUresult launch(CUfunction function, CUstream on);
unsigned long long id_of(CUcontext context);

void current(void);
void pop(void);
void work(void);
void look(void); /* current, work, pop, current */
void primary_state(void);
void set_a(void);
void push_a(void);
void set_primary(void);
void set_view(void); /* and work under it */

/* One worker thread runs steps in lockstep with the main thread. */
void on_worker(void (*step)(void));
void end_worker(void);
