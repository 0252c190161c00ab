/* Temporary folders of the command's own. */
#pragma once

/* A new private folder, which is removed with the pool; NULL if none can be made. */
const char *scratch_folder(void);
