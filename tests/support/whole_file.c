#include "tests/support/whole_file.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

char *whole_file(const char *path, size_t *len)
{
    FILE *file = fopen(path, "rbe");
    struct stat status;

    if (file == NULL || fstat(fileno(file), &status) != 0)
        err(EXIT_FAILURE, "%s", path);

    *len = (size_t)status.st_size;
    char *data = malloc(*len);
    if (data == NULL || fread(data, 1, *len, file) != *len)
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    return data;
}
