/* Hands out wrappers in place of the driver's functions: for dlsym and for cuGetProcAddress. */
#pragma once

/* dlsym, for a name like the driver's on an explicit handle. */
void *lookup_symbol(void *handle, const char *name);
