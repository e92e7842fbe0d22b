/* plan.h: what the guard pass notes in a tree. */
#ifndef PLUGIN_GUARD_PLAN_H
#define PLUGIN_GUARD_PLAN_H

#include "plugin/guard/shape.h"

/* The fence is a LIMIT that never applies. SQLite's needs an OFFSET too. */
#define FENCE_LIMIT "18446744073709551615"
#define SQLITE_FENCE_LIMIT "-1"
#define SQLITE_FENCE_OFFSET "0"

/* Some of the operands of a WHERE's ANDs. */
struct conditions {
    const struct expr **conditions;
    size_t count;
};

/* The `guard_plan` of a source whose table has a guard. */
struct source_plan {
    const struct index_hint *hints;
    struct conditions copied;         /* into the fence */
    const struct rg_index *sorted_by; /* inside the fence; or NULL */
    bool reads_mask;
    bool fenced;
    bool is_veiled;
    bool enclosed;     /* in the fence of a whole join, and so in no need of its own */
    bool stands_alone; /* the one table of the root, or of an arm of it */
};

struct item_notes {
    struct shape shape;
    const struct rg_column *mask; /* the masked column that its value comes from, or NULL */
    uint8_t taint;                /* enum taint */
    bool taint_was_read;
    bool traced; /* in the first item of a CTE */
};

/* NULL if out of memory. */
static inline struct item_notes *notes_of(struct check *check, struct item *item)
{
    if (item->notes != NULL)
        return item->notes;
    item->notes = CHECK_NEW(check, struct item_notes);
    if (item->notes != NULL)
        item->notes->shape = unknown_shape;
    return item->notes;
}

#endif
