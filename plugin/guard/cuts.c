#include "plugin/guard/cuts.h"

#include "plugin/core/directory.h"
#include "plugin/guard/survey.h"
#include "plugin/guard/table_guard.h"

/* A view of the server's that may itself be cut is left out: one warning would close it for good,
 * and the operator may have no way to mend it. */
static bool may_warn(const struct guard *guard)
{
    return guard != NULL && (guard->hazards & (HAZARD_WARNS | HAZARD_FAILS)) != 0 &&
           (guard_has_own_sql(guard) || !guard->may_outgrow);
}

static void refuse(struct check *check, uint32_t start, const struct source *source)
{
    check_fail(check, start, RG_NOT_SUPPORTED,
               "this value may be cut by the server, which could not be told on protected table "
               "'%s'",
               source->table->table->name);
    error_set_hint(check->error,
                   "Select the parts and put them together yourself, or ask the operator for a "
                   "filter that cannot warn.");
}

bool choose_suspicion(struct check *check, struct query *query)
{
    struct survey survey = { .check = check };
    const struct source *noisy = NULL;
    bool any_may_warn = false;

    if (!check->statement->server_may_cut)
        return true;
    for (const struct source *source = check->tables; source != NULL; source = source->next_table) {
        const struct guard *guard = source->table->guard;
        any_may_warn |= may_warn(guard);
        if (guard != NULL && guard->may_outgrow)
            survey_note_outgrowing(&survey, source->start);
        else if (guard != NULL && (guard->hazards & HAZARD_OFTEN_WARNS) != 0)
            noisy = source;
    }
    if (!any_may_warn)
        return true;
    survey_query(&survey, query);
    if (survey.may_outgrow && noisy != NULL)
        refuse(check, survey.outgrowing_at, noisy);
    check->statement->suspicion = survey.may_outgrow ? RG_SUSPECT_ANY_WARNING : RG_SUSPECT_NEVER;
    return !check->failed;
}
