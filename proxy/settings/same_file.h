/* same_file.h: whether two paths lead to one file. */
#ifndef PROXY_SETTINGS_SAME_FILE_H
#define PROXY_SETTINGS_SAME_FILE_H

#include <stdbool.h>

/* Sees through links, also to a file that is yet to be made. True if it has no memory to tell. */
bool is_same_file(const char *a, const char *b);

#endif
