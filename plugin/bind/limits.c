/* limits.c: keeps a short text from standing for a huge statement. */
#include "plugin/bind/binder.h"

bool count_references(struct binder *binder, size_t count, uint32_t offset)
{
    binder->references += count;
    if (binder->references <= MAX_TABLE_REFERENCES)
        return true;
    return check_fail(binder->check, offset, RG_TOO_COMPLEX,
                      "the query has more than %d table references, with each CTE counted as "
                      "often as it is read",
                      MAX_TABLE_REFERENCES);
}

bool count_expansion(struct binder *binder, size_t nodes, uint32_t offset)
{
    binder->nodes += nodes;
    binder->expansion += nodes;
    if (binder->expansion <= MAX_EXPANSION)
        return true;
    return check_fail(binder->check, offset, RG_TOO_COMPLEX,
                      "the query grows by more than %d expressions when its stars, CTEs and "
                      "aliases are written out",
                      MAX_EXPANSION);
}

bool fail_too_many_steps(struct binder *binder)
{
    return check_fail(binder->check, NO_OFFSET, RG_TOO_COMPLEX,
                      "the query repeats its names too often to resolve them");
}
