/* ownership.h: files that root makes beside a store stay usable for the account that owns it. */
#ifndef PROXY_AUDIT_OWNERSHIP_H
#define PROXY_AUDIT_OWNERSHIP_H

#include <sys/stat.h>
#include <unistd.h>

/* For a file that has just been created. SQLite does the same for its own. */
static inline void take_owner_from(int fd, const char *model)
{
    struct stat status;

    if (geteuid() == 0 && stat(model, &status) == 0)
        (void)!fchown(fd, status.st_uid, status.st_gid);
}

#endif
