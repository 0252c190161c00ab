/* Finds the dlsym and dlopen that lie behind our own and other hooks. */
#pragma once

typedef void *dlsym_function(void *handle, const char *name);

/* The dlsym that the program would have called without us. */
dlsym_function *route_next(void);

/* glibc's own dlsym or dlopen, whoever has hooked it. */
void *route_glibc(const char *name);
