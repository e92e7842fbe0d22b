/* survey.h: what a query could give away if the server ran it on rows that are yet to be hidden. */
#ifndef PLUGIN_GUARD_SURVEY_H
#define PLUGIN_GUARD_SURVEY_H

#include "plugin/guard/shape.h"

/* Set `check` and zero the rest. Hazards are of enum hazard. */
struct survey {
    struct check *check;
    unsigned early;   /* hazards in conditions, and anywhere in an inner query */
    unsigned sorting; /* in what the outermost query sorts or groups by */
    unsigned output;  /* in its select list */
    unsigned grouped; /* in its aggregates, and in what is computed from them */
    size_t query_count;
    size_t node_count;
    /* The agent can choose values for which the optimizer counts rows, hidden ones too. */
    bool condition_has_constant;
    bool condition_has_indexed_column;
    bool order_matters; /* values may depend on the order in which rows are read */
    bool has_in_subquery;
    bool has_loose_join; /* one that no unique key bounds */
    /* Something has no bound that keeps it within the server's limits, where it would be cut. */
    bool may_outgrow;
    uint32_t outgrowing_at; /* its place in the SQL */

    const struct query *root;
    const struct query *current;
    const struct expr *semi_join; /* the latest subquery that the server will join */
    bool in_condition;
};

/* Leaves each item's shape in its notes. */
void survey_query(struct survey *survey, struct query *query);
void survey_note_outgrowing(struct survey *survey, uint32_t start);
/* Accepts NULL. */
void survey_condition(struct survey *survey, const struct expr *condition);
struct shape survey_expr(struct survey *survey, const struct expr *expr);
/* Of a surveyed value that is used as a truth value. Returns the hazards of that step alone. */
unsigned survey_test(struct survey *survey, struct operand test);

#endif
