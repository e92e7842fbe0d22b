#include "proxy/settings/same_file.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/arena.h"

enum {
    MAX_LINKS = 40
};

/* Where `path` leads, even if the file, or the target of a link, is yet to be made. */
static const char *destination(const char *path, struct arena *arena)
{
    char target[PATH_MAX];

    if (path[0] != '/')
        path = arena_printf(arena, "./%s", path);
    for (int links = 0; path != NULL && links < MAX_LINKS; links++) {
        const char *name = strrchr(path, '/') + 1;
        const char *folder = arena_string(arena, (struct rg_text){ path, (size_t)(name - path) });
        ssize_t len = readlink(path, target, sizeof target);

        if (folder == NULL)
            return NULL;
        if (len <= 0)
            return realpath(folder, target) != NULL ? arena_printf(arena, "%s/%s", target, name)
                                                    : path;
        path = arena_printf(arena, "%s%.*s", target[0] == '/' ? "" : folder, (int)len, target);
    }
    return path;
}

bool is_same_file(const char *a, const char *b)
{
    struct stat a_status;
    struct stat b_status;
    struct arena arena = { 0 };

    if (stat(a, &a_status) == 0 && stat(b, &b_status) == 0)
        return a_status.st_dev == b_status.st_dev && a_status.st_ino == b_status.st_ino;

    bool same = text_equal(text_of(destination(a, &arena)), text_of(destination(b, &arena)));
    bool unknown = arena.failed;
    arena_free(&arena);
    return same || unknown;
}
