/* `primaryLocationLineHash`, by which GitHub's code scanning follows an alert from one commit to
 * the next. Its upload action computes the same value, and warns of any other. */
#pragma once

/* The hash of line `number` of a source file's `text`, in the pool; NULL if it has no such line. */
const char *sarif_line_hash(const char *text, int number);
