/* check.h: what the passes over one statement share. */
#ifndef PLUGIN_CORE_CHECK_H
#define PLUGIN_CORE_CHECK_H

#include <readgate/plugin.h>

#include "common/arena.h"
#include "common/buffer.h"
#include "common/error.h"

/* For an error that belongs to no place in the SQL. */
#define NO_OFFSET UINT32_MAX

struct rg_workspace {
    struct arena arena;
    struct buffer tokens;
    struct buffer sql;
    struct buffer shown_sql;
};

struct check {
    /* The caller sets these, and zeroes the rest. */
    const struct rg_policy *policy;
    const struct rg_request *request;
    const struct directory *directory; /* where names are looked up */
    struct rg_workspace *workspace;
    struct arena *arena; /* holds the tree, which points into neither request nor workspace */
    struct rg_error *error;
    struct rg_statement *statement; /* filled in as the passes go */
    enum rg_flavor dialect;         /* of the text that is read */
    /* The operator wrote the text: `:name` may appear, and the role's denials do not apply. */
    bool trusted;

    bool failed;
    struct rg_text text;   /* our copy of the statement, which all offsets refer to */
    struct source *tables; /* every SOURCE_TABLE, chained by `next_table`; set by the binder */
    bool reads_guarded;    /* one of them has a guard */
    bool reads_metadata;   /* they belong to information_schema */
    uint32_t generated_names;
};

/* NULL if out of memory. */
struct rg_workspace *workspace_new(void);
/* Accepts NULL. */
void workspace_free(struct rg_workspace *workspace);

/* Records an error at a byte offset of the SQL, unless there is one already. Returns false. */
COLD bool check_fail(struct check *check, uint32_t offset, enum rg_code code, const char *format,
                     ...) PRINTF_LIKE(4, 5);
bool check_fail_list(struct check *check, uint32_t offset, enum rg_code code, const char *format,
                     va_list arguments) PRINTF_LIKE(4, 0);
COLD bool check_out_of_memory(struct check *check);

/* Zeroed memory from the arena; or NULL, and the check has failed. */
static ALWAYS_INLINE void *check_alloc(struct check *check, size_t size)
{
    void *memory = arena_alloc(check->arena, size);

    if (memory == NULL)
        check_out_of_memory(check);
    return memory;
}

#define CHECK_NEW(check, type) ((type *)check_alloc(check, sizeof(type)))

#endif
