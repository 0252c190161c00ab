/* Finds the driver at run time, and holds the function behind each wrapper. */
#pragma once

#include "shim/driver/entries.h"

#include <stdatomic.h>

/* The next definition in the loader's order, else the driver's. Once attached, never NULL. */
extern void *_Atomic driver_functions[ENTRY_COUNT] __attribute__((visibility("hidden")));

/* False if the process has no driver. Calls the loader until it has been true once. */
bool driver_attach(void);

/* For look-ups: also finds a driver that a forwarding library has loaded since. */
void *driver_handle(void);

/* What the driver itself exports under this symbol, or NULL. */
void *driver_export(enum entry entry);

/* Where the call must go. Without a driver or the symbol, a function that returns an error. */
void *driver_resolve(enum entry entry);

static inline void *driver_function(enum entry entry) {
    void *function = atomic_load_explicit(&driver_functions[entry], memory_order_relaxed);
    return __builtin_expect(function != NULL, 1) ? function : driver_resolve(entry);
}

/* Calls `entry` with the C types of the arguments given. */
#define DRIVER_AS(entry, ...) ((int (*)(__VA_ARGS__))driver_function(entry))

/* The same for a thread that has a record, which it gets only once the driver is attached. */
#define ATTACHED_AS(entry, ...) \
    ((int (*)(__VA_ARGS__))atomic_load_explicit(&driver_functions[entry], memory_order_relaxed))

/* Negative if the driver does not say. In the guard, without the lock. */
int driver_version_number(void);
int driver_device_count(void);
