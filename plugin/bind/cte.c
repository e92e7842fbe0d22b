/* cte.c: which common table expressions are in sight, and what it costs to read them. */
#include "plugin/bind/binder.h"

enum progress {
    UNBOUND,
    BINDING,
    BINDING_EXPOSED, /* it reads itself, so its columns have been named early */
    BOUND,
    READ,
};

enum {
    MAX_CTES = 256,           /* in one WITH */
    MOST_LAZY_CTES = 32,      /* those of a longer WITH are bound in order, which needs no stack */
    MAX_FORWARD_DEPTH = 1000, /* keeps a chain of CTEs that are bound when read on the stack */
};

static bool same_cte_name(struct binder *binder, struct rg_text a, struct rg_text b)
{
    return same_name(binder, binder->dialect == RG_MARIADB ? NAME_FOLDED : binder->table_case, a,
                     b);
}

/* The first CTE of its WITH that the body of `cte` cannot read. */
static const struct cte *end_of_sight(const struct binder *binder, const struct query *query,
                                      const struct cte *cte)
{
    if (binder->dialect == RG_SQLITE || (binder->dialect == RG_MARIADB && query->recursive))
        return NULL;
    return query->recursive ? cte->next : cte;
}

static bool bind_cycle(struct binder *binder, const struct cte *cte)
{
    for (struct item *name = cte->cycle; name != NULL; name = name->next) {
        const struct item *item = cte->query->items;
        while (item != NULL && count_step(binder) &&
               !same_column_name(binder, item->name, name->label))
            item = item->next;
        if (item == NULL)
            return check_fail(binder->check, cte->start, RG_NO_SUCH_COLUMN,
                              "no such column: %.*s, in CYCLE", TEXT_ARGS(name->label));

        struct item *next = name->next;
        *name = *item;
        name->expr = NULL;
        name->next = next;
    }
    return !is_failed(binder);
}

static bool expose_cte(struct binder *binder, const struct cte *cte)
{
    if (binder->dialect == RG_MARIADB)
        relabel_invalid_names(binder, cte->query);
    return expose_items(binder, cte->query, cte->names, cte->start);
}

void label_as_cte(const struct binder *binder, struct query *set)
{
    const struct with *with = set->ctes != NULL ? binder->with->outer : binder->with;

    if (with == NULL || with->defining == NULL || with->defining->query != set)
        return;

    struct item *item = set->items;
    for (const struct item *name = with->defining->names; name != NULL && item != NULL;
         name = name->next, item = item->next)
        item->label = name->label;
    set->item_index = NULL;
}

/* What it reads counts when it is read, and not here. */
static bool bind_cte(struct binder *binder, const struct with *with, struct cte *cte)
{
    const struct with *resumed = binder->with;
    struct with in_sight = *with;
    size_t references = binder->references;
    size_t nodes = binder->nodes;

    in_sight.end = end_of_sight(binder, with->query, cte);
    in_sight.defining = cte;
    cte->progress = BINDING;
    cte->name_id = ++binder->check->generated_names;
    binder->with = &in_sight;
    binder->references = 0;

    /* On MariaDB no table expression sees the queries around it. */
    bool bound =
        bind_inner_query(binder, binder->dialect == RG_MARIADB ? NULL : with->scope, cte->query);
    cte->weight = (uint32_t)binder->references;
    cte->nodes = (uint32_t)(binder->nodes - nodes);
    binder->with = resumed;
    binder->references = references;
    binder->nodes = nodes;
    if (!bound || (cte->progress == BINDING && !expose_cte(binder, cte)))
        return false;
    cte->progress = BOUND;
    return bind_cycle(binder, cte);
}

bool bind_ctes(struct binder *binder, struct with *with)
{
    size_t count = 0;

    for (const struct cte *cte = with->query->ctes; cte != NULL; cte = cte->next) {
        if (++count > MAX_CTES)
            return check_fail(binder->check, cte->start, RG_TOO_COMPLEX,
                              "a WITH may define at most %d CTEs", MAX_CTES);
        for (const struct cte *other = with->query->ctes; other != cte; other = other->next) {
            if (!count_step(binder))
                return false;
            if (same_cte_name(binder, other->name, cte->name))
                return fail_invalid(binder, cte->start, 1066, "WITH defines '%.*s' twice",
                                    TEXT_ARGS(cte->name));
        }
    }
    /* Each is bound when it is first read, so one that nothing reads need not be valid. */
    if (count <= MOST_LAZY_CTES)
        return true;
    for (struct cte *cte = with->query->ctes; cte != NULL; cte = cte->next) {
        if (cte->progress == UNBOUND && !bind_cte(binder, with, cte))
            return false;
    }
    return true;
}

static bool has_known_columns(const struct query *query)
{
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        if (item->expr->kind == EXPR_STAR)
            return false;
    }
    return query->items != NULL;
}

/* The columns are those of the first SELECT, which need not be bound yet. */
static bool expose_early(struct binder *binder, struct cte *cte, const struct source *source)
{
    struct query *leading = cte->query;

    while (leading->kind == QUERY_SET)
        leading = leading->arms;
    if (!has_known_columns(leading)) {
        fail_invalid(binder, source->start, 3573,
                     "recursive CTE '%.*s' must begin with a SELECT that does not read it",
                     TEXT_ARGS(cte->name));
        error_set_hint(binder->check->error,
                       "To read a table of the same name, put its schema before it.");
        return false;
    }
    if (!prepare_items(binder, leading))
        return false;
    cte->query->items = leading->items;
    cte->query->item_count = leading->item_count;
    cte->progress = BINDING_EXPOSED;
    cte->recursive = true;
    /* MariaDB stops at its limit on rounds, and only warns. */
    binder->check->statement->server_may_cut |= binder->dialect == RG_MARIADB;
    return expose_cte(binder, cte);
}

static bool read_cte(struct binder *binder, const struct with *with, struct cte *cte,
                     struct source *source)
{
    if (cte->progress == UNBOUND && binder->depth > MAX_FORWARD_DEPTH)
        return check_fail(binder->check, source->start, RG_TOO_COMPLEX,
                          "CTEs that read each other are nested too deeply");
    if (cte->progress == UNBOUND && !bind_cte(binder, with, cte))
        return false;
    if (cte->progress == BINDING && !expose_early(binder, cte, source))
        return false;
    source->kind = SOURCE_CTE;
    source->query = cte->query;
    source->cte = cte;
    source->call = NULL;
    source->names = NULL;
    source->columns = cte->query->items;
    if (cte->progress == BINDING_EXPOSED)
        return true;
    if (!count_references(binder, cte->weight, source->start))
        return false;
    if (cte->progress == READ)
        return count_expansion(binder, cte->nodes, source->start);
    cte->progress = READ;
    binder->nodes += cte->nodes;
    return true;
}

/* From the body of one of its CTEs, MariaDB looks no further than a WITH that stands in a subquery.
 * It takes the name of an outer CTE for a table's. */
static bool ends_mariadb_search(const struct binder *binder, const struct with *with)
{
    const struct cte *around = with->outer != NULL ? with->outer->defining : NULL;

    return binder->dialect == RG_MARIADB && with->defining != NULL &&
           binder->check->directory->catalog.flavor == RG_MARIADB &&
           (around == NULL || around->query != with->query);
}

static bool fail_beyond_search(struct binder *binder, const struct source *source)
{
    check_fail(binder->check, source->start, RG_NOT_SUPPORTED,
               "on MariaDB, a CTE of a subquery cannot read the outer CTE '%.*s'",
               TEXT_ARGS(source->name));
    error_set_hint(binder->check->error, "Define both in the outer WITH.");
    return false;
}

static bool fail_mistakable(struct binder *binder, const struct cte *inner)
{
    check_fail(binder->check, inner->start, RG_AMBIGUOUS_NAME,
               "the server may confuse the CTE '%.*s' with an outer CTE or a table that one reads",
               TEXT_ARGS(inner->name));
    error_set_hint(binder->check->error, "Give it another name.");
    return false;
}

/* In a CTE that begins with a WITH, MariaDB looks at the CTEs beside it before that WITH. */
static bool check_siblings(struct binder *binder, const struct with *with, const struct cte *cte)
{
    const struct with *outer = with->outer;

    if (binder->dialect != RG_MARIADB || outer == NULL || outer->defining == NULL ||
        outer->defining->query != with->query || with->defining != NULL)
        return true;
    for (const struct cte *other = outer->query->ctes; other != outer->end; other = other->next) {
        if (!count_step(binder))
            return false;
        if (other != outer->defining && same_cte_name(binder, other->name, cte->name))
            return fail_mistakable(binder, cte);
    }
    return true;
}

/* Goes through what a CTE reads from outside its own text. */
struct capture_search {
    struct binder *binder;
    const struct with *definer;
    const struct cte *cte;
};

static bool check_capture(struct binder *binder, const struct with *definer, const struct cte *cte);

static bool check_source_is_free(void *context, struct source *source)
{
    struct capture_search *search = context;
    struct binder *binder = search->binder;
    bool is_outer_cte = source->kind == SOURCE_CTE && source->cte->start < search->cte->start;

    if (!is_outer_cte && (source->kind != SOURCE_TABLE || source->schema.data != NULL))
        return true;
    for (const struct with *with = binder->with; with != search->definer; with = with->outer) {
        for (const struct cte *cte = with->query->ctes; cte != with->end; cte = cte->next) {
            if (!count_step(binder))
                return false;
            if (same_cte_name(binder, cte->name, source->name))
                return fail_mistakable(binder, cte);
        }
    }
    return !is_outer_cte || check_capture(binder, search->definer, source->cte);
}

/* MySQL looks up the tables of a CTE from where it is read, and so in any WITH in between. */
static bool check_capture(struct binder *binder, const struct with *definer, const struct cte *cte)
{
    struct capture_search search = { binder, definer, cte };
    struct visitor visitor = { .context = &search, .source = check_source_is_free };

    return binder->dialect != RG_MYSQL || binder->with == definer || cte->progress != READ ||
           (count_step(binder) && visit_query(cte->query, &visitor));
}

bool bind_cte_reference(struct binder *binder, struct source *source)
{
    bool is_beyond = false;

    for (const struct with *with = binder->with; with != NULL; with = with->outer) {
        for (struct cte *cte = with->query->ctes; cte != with->end; cte = cte->next) {
            if (!count_step(binder))
                return false;
            if (same_cte_name(binder, cte->name, source->name))
                return is_beyond ? fail_beyond_search(binder, source)
                                 : check_siblings(binder, with, cte) &&
                                       read_cte(binder, with, cte, source) &&
                                       check_capture(binder, with, cte);
        }
        is_beyond |= ends_mariadb_search(binder, with);
    }
    return true;
}

bool settle_unread_ctes(struct binder *binder, struct query *query)
{
    struct cte **link = &query->ctes;

    for (struct cte *cte = query->ctes; cte != NULL; cte = cte->next) {
        if (cte->progress == BOUND && !count_references(binder, 1 + cte->weight, cte->start))
            return false;
        if (cte->progress == UNBOUND)
            *link = cte->next;
        else
            link = &cte->next;
    }
    return true;
}
