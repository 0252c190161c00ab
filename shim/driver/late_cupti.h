/* Asks CUPTI only once something is wrong: about what an error cites while it still lives, and at
 * exit about the contexts that are left. CUPTI slows every launch, and its device memory can hide a
 * fault. All of these are for the guard, without the lock. */
#pragma once

/* A context has been created, which may leak. */
void late_cupti_watch_exit(void);

/* Before a call that ends a context or frees a resource: waits while another thread may be asking
 * about it. It needs no guard. */
void late_cupti_wait(void);
