/* whole_file.h: input files for tests and benchmarks. */
#ifndef TESTS_SUPPORT_WHOLE_FILE_H
#define TESTS_SUPPORT_WHOLE_FILE_H

#include <stddef.h>

/* Exactly the file's bytes, so that a sanitizer sees a read past them. The caller frees them.
 * Exits if the file cannot be read. */
char *whole_file(const char *path, size_t *len);

#endif
