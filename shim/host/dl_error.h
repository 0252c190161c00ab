/* Keeps the program's unread dlerror message safe from our own calls to the loader. */
#pragma once

void dl_error_init(void);

/* Bracket our calls with these. The second also discards any error that they left. */
void *dl_error_hide(void);
void dl_error_restore(void *hidden);
