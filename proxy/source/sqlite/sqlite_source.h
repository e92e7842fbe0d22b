/* sqlite_source.h: a SQLite file as a source. */
#ifndef PROXY_SOURCE_SQLITE_SQLITE_SOURCE_H
#define PROXY_SOURCE_SQLITE_SQLITE_SOURCE_H

#include "proxy/source/source.h"

/* Opens nothing until the first job. NULL if out of memory. */
struct source *sqlite_source_open(const char *path);

#endif
