/* What the wrappers of contexts tell the follower of flags and splits. */
#pragma once

/* In the guard, without the lock: a retain has just made this GPU's primary active. */
void setup_check_flags(int ordinal);
