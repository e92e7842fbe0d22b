#include "proxy/report/report.h"

#include "proxy/report/chart.h"

enum {
    MAX_TIMELINE_CALLS = 10000 /* over all runs */
};

enum {
    COLUMN_INVOCATION_ID,
    COLUMN_AGENT,
    COLUMN_RUN_ID,
    COLUMN_CLIENT,
    COLUMN_ROWS,
    COLUMN_TRUNCATED,
    COLUMN_SQL,
    COLUMN_ERROR_MESSAGE,
};

static const char columns_sql[] =
    "invocation_id, agent, run_id, client_address, rows, truncated, sql, error_message";

struct report {
    struct page page;
    struct summary summary;
    struct search *search;
    sqlite3_stmt *record;
};

static const char *column_as_text(struct report *report, int column)
{
    return as_text(&report->page, store_column(report->record, column));
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void put_filter(struct page *page, const char *name, const char *value)
{
    if (value != NULL)
        page_put(page, " &middot; %s <b>%s</b>", name, as_text(page, text_of(value)));
}

static void put_heading(struct page *page, const struct search_result *found,
                        const struct search_filter *filter)
{
    page_put(page, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
                   "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
                   "<meta http-equiv=Content-Security-Policy "
                   "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                   "<title>readgate audit report</title>\n");
    page_put_style(page);
    page_put(page, "<h1>readgate audit report</h1>\n<p>");
    if (found->count == 0)
        page_put(page, "No call matches");
    else
        page_put(page, "Calls from %s to %s UTC", as_time(page, found->first_time, DATE_AND_SECOND),
                 as_time(page, found->last_time, DATE_AND_SECOND));
    put_filter(page, "agent", filter->agent);
    put_filter(page, "run", filter->run_id);
    put_filter(page, "state", filter->state);
    put_filter(page, "table", filter->table);
    if (filter->limit != 0 && found->count == filter->limit)
        page_put(page, " &middot; only the newest <b>%s</b>", as_count(page, filter->limit));
    page_put(page, "</p>\n");
}

static void put_figure(struct page *page, const char *name, const char *value)
{
    page_put(page, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, value);
}

static void put_totals(struct page *page, const struct totals *totals)
{
    const uint64_t *calls = totals->by_state;

    page_put(page, "<dl id=totals>\n");
    put_figure(page, "Calls", as_count(page, totals->calls));
    put_figure(page, "Succeeded", as_count(page, calls[CALL_SUCCEEDED]));
    put_figure(page, "Rejected", as_count(page, calls[CALL_REJECTED]));
    put_figure(page, "Failed or stopped",
               as_count(page, calls[CALL_FAILED] + calls[CALL_TIMED_OUT] + calls[CALL_CANCELLED] +
                                  calls[CALL_INTERRUPTED]));
    put_figure(page, "Rows returned", as_count(page, totals->rows));
    put_figure(page, "Data returned", as_size(page, totals->bytes));
    page_put(page, "</dl>\n");
}

/* Returns whether the table has been opened. */
static bool open_section(struct page *page, const char *id, const char *title, size_t row_count,
                         const char *headings)
{
    page_put(page, "<section id=%s><h2>%s</h2>\n", id, title);
    if (row_count == 0)
        page_put(page, "<p>None.</p></section>\n");
    else
        page_put(page, "<table><tr>%s</tr>\n", headings);
    return row_count > 0;
}

static void put_table_use(struct page *page, const struct table_use *use, bool same_agent,
                          uint64_t most_calls)
{
    if (same_agent)
        page_put(page, "<tr><td class=same></td>");
    else
        page_put(page, "<tr><td class=name><b>%s</b></td>", as_text(page, use->agent));
    page_put(page, "<td class=wide>%s<small>", as_text(page, use->table));
    for (size_t i = 0; i < use->column_count; i++)
        page_put(page, "%s%s", i > 0 ? ", " : "", as_text(page, text_of(use->columns[i])));
    page_put(page,
             "</small></td><td class=number>%s</td><td class=number>%s</td>"
             "<td><span class='share succeeded'><i style='width:%.1f%%'></i></span></td></tr>\n",
             as_count(page, use->totals.rows), as_count(page, use->totals.calls),
             percent((double)use->totals.calls, (double)most_calls));
}

static void put_tables(struct page *page, const struct groups *tables)
{
    const struct table_use *previous = NULL;
    uint64_t most_calls = 0;

    if (!open_section(page, "tables", "Tables read per agent", tables->count,
                      "<th>Agent</th><th>Table and columns</th><th class=number>Rows</th>"
                      "<th class=number>Calls</th><th></th>"))
        return;
    for (size_t i = 0; i < tables->count; i++) {
        const struct table_use *use = tables->items[i];
        most_calls = use->totals.calls > most_calls ? use->totals.calls : most_calls;
    }
    for (size_t i = 0; i < tables->count; i++) {
        const struct table_use *use = tables->items[i];
        put_table_use(page, use, previous != NULL && text_equal(previous->agent, use->agent),
                      most_calls);
        previous = use;
    }
    page_put(page, "</table></section>\n");
}

/* A failed login has no SQL. */
static void put_statement(struct report *report)
{
    if (sqlite3_column_type(report->record, COLUMN_SQL) != SQLITE_NULL)
        page_put(&report->page, "<code>%s</code>", column_as_text(report, COLUMN_SQL));
    else
        page_put(&report->page, "<small>from %s</small>", column_as_text(report, COLUMN_CLIENT));
}

static void put_error_group(struct report *report, const struct error_group *group)
{
    struct page *page = &report->page;

    page_put(page, "<tr><td class=number><b>%s</b></td><td class=wide><span title='%s'>",
             as_count(page, group->calls), as_text(page, group->code));
    if (group->message.data != NULL)
        page_put(page, "%s</span>", as_text(page, group->message));
    else
        page_put(page, "other errors with the code %s</span>", as_text(page, group->code));
    if (search_fetch(report->search, report->record, group->newest_id))
        put_statement(report);
    page_put(page, "</td><td class=name>%s%s</td></tr>\n", as_text(page, group->agent),
             group->has_other_agents ? "<small>and others</small>" : "");
}

static void put_errors(struct report *report, const char *id, const char *title,
                       const struct groups *groups)
{
    struct page *page = &report->page;
    uint64_t other_calls = 0;

    if (!open_section(page, id, title, groups->count,
                      "<th class=number>Calls</th><th>Error, and the latest such call</th>"
                      "<th>Agent</th>"))
        return;
    for (size_t i = 0; i < groups->count; i++) {
        const struct error_group *group = groups->items[i];
        if (i < TOP_COUNT)
            put_error_group(report, group);
        else
            other_calls += group->calls;
    }
    if (other_calls > 0)
        page_put(page,
                 "<tr><td class=number><b>%s</b></td><td colspan=2><small>all others</small></td>"
                 "</tr>\n",
                 as_count(page, other_calls));
    page_put(page, "</table></section>\n");
}

/* The cells of the outcome and the rows. */
static void put_outcome(struct report *report, const struct call_mark *call)
{
    struct page *page = &report->page;
    const char *state = call_state_name(call->state);

    page_put(page, "<td><span class='state %s'>%s</span></td><td class=number>%s%s</td>", state,
             state, as_count(page, (uint64_t)sqlite3_column_int64(report->record, COLUMN_ROWS)),
             sqlite3_column_int(report->record, COLUMN_TRUNCATED) != 0 ? "<small>truncated</small>"
                                                                       : "");
}

static void put_slowest(struct report *report)
{
    const struct summary *summary = &report->summary;
    struct page *page = &report->page;

    if (!open_section(page, "slowest", "Slowest queries", summary->slowest_count,
                      "<th class=number>Time</th><th>Outcome</th><th class=number>Rows</th>"
                      "<th>SQL</th>"))
        return;
    for (size_t i = 0; i < summary->slowest_count; i++) {
        const struct call_mark *call = &summary->slowest[i];
        if (!search_fetch(report->search, report->record, call->id))
            continue;
        page_put(page, "<tr><td class=number><b>%s</b></td>", as_duration(page, call->duration));
        put_outcome(report, call);
        page_put(page, "<td class=wide>");
        put_statement(report);
        page_put(page, "<small>%s &middot; %s &middot; %s</small></td></tr>\n",
                 column_as_text(report, COLUMN_AGENT), column_as_text(report, COLUMN_RUN_ID),
                 column_as_text(report, COLUMN_INVOCATION_ID));
    }
    page_put(page, "</table></section>\n");
}

static void put_run_summary(struct page *page, const struct run *run, size_t shown)
{
    double span = (double)(run->last_time - run->first_time);
    const char *run_id = as_text(page, run->run_id);

    page_put(page,
             "<summary class=run><code title='%s'>%s</code><span>%s</span><span>%s</span>"
             "<span class=number>%s</span><span class=number>%s</span>"
             "<span class=number>%s</span><div class=strip><div>",
             run_id, run_id, as_text(page, run->agent),
             as_time(page, run->first_time, DATE_AND_SECOND), as_duration(page, (int64_t)span),
             as_count(page, run->totals.calls), as_count(page, run->totals.rows));
    for (const struct call_mark *call = run->marks; call < run->marks + shown; call++)
        page_put(page, "<i class=%s style='left:%.1f%%;width:%.1f%%'></i>",
                 call_state_name(call->state),
                 percent((double)(call->started_at - run->first_time), span),
                 percent((double)call->duration, span));
    page_put(page, "</div></div></summary>\n");
}

static void put_run_call(struct report *report, const struct call_mark *call)
{
    struct page *page = &report->page;
    bool ended = call->state != CALL_RUNNING && call->state != CALL_INTERRUPTED;

    page_put(page, "<tr><td class=number>%s</td><td class=number>%s</td>",
             as_time(page, call->started_at, SECOND_OF_DAY),
             ended ? as_duration(page, call->duration) : "");
    put_outcome(report, call);
    page_put(page, "<td class=wide>");
    put_statement(report);
    page_put(page, "<small>%s</small></td><td class=whole><small>%s</small></td></tr>\n",
             column_as_text(report, COLUMN_ERROR_MESSAGE),
             column_as_text(report, COLUMN_INVOCATION_ID));
}

static void put_run(struct report *report, const struct run *run)
{
    struct page *page = &report->page;
    size_t run_count = report->summary.runs.count;
    size_t allowed = MAX_TIMELINE_CALLS / run_count;
    size_t shown = run->mark_count < allowed ? run->mark_count : allowed;

    page_put(page, "<details%s>", run_count == 1 ? " open" : "");
    put_run_summary(page, run, shown);
    if (shown < run->totals.calls)
        page_put(page,
                 "<p>Only the last %s calls are shown; <code>readgate audit list --run</code> "
                 "has them all.</p>\n",
                 as_count(page, shown));
    page_put(page, "<table><tr><th>Started</th><th class=number>Time</th><th>Outcome</th>"
                   "<th class=number>Rows</th><th>SQL</th><th>Invocation</th></tr>\n");
    for (size_t i = shown; i > 0; i--) {
        if (search_fetch(report->search, report->record, run->marks[i - 1].id))
            put_run_call(report, &run->marks[i - 1]);
    }
    page_put(page, "</table></details>\n");
}

static void put_runs(struct report *report)
{
    const struct summary *summary = &report->summary;
    struct page *page = &report->page;

    page_put(page, "<section id=runs><h2>Runs <small>the last active first; open one for its calls"
                   "</small></h2>\n<div class=run><span>Run</span><span>Agent</span>"
                   "<span>Started</span><span class=number>Lasted</span>"
                   "<span class=number>Calls</span><span class=number>Rows</span>"
                   "<span>Timeline</span></div>\n");
    for (size_t i = 0; i < summary->runs.count; i++)
        put_run(report, summary->runs.items[i]);
    if (summary->calls_of_other_runs > 0)
        page_put(
            page,
            "<p>Older runs, with %s calls, are counted above and not listed here. To see "
            "them, use <code>--until</code>, <code>--agent</code> or <code>--run</code>.</p>\n",
            as_count(page, summary->calls_of_other_runs));
    page_put(page, "</section>\n");
}

static void put_sections(struct report *report)
{
    const struct summary *summary = &report->summary;
    struct page *page = &report->page;

    put_totals(page, &summary->totals);
    chart_put(page, summary);
    page_put(page, "<div class=pair>\n");
    put_tables(page, &summary->tables);
    put_errors(report, "refusals", "Top refusals", &summary->refusals);
    page_put(page, "</div>\n");
    put_slowest(report);
    if (summary->failures.count > 0)
        put_errors(report, "failures", "Top failures", &summary->failures);
    if (summary->runs.count > 0)
        put_runs(report);
}

void report_write(struct buffer *out, struct search *search, const struct search_filter *filter)
{
    struct report report = { .page.out = out, .search = search };

    summary_gather(&report.summary, search, filter);
    report.record = search_prepare_fetch(search, columns_sql);
    put_heading(&report.page, &report.summary.found, filter);
    if (report.summary.found.count > 0)
        put_sections(&report);
    page_put(&report.page, "</html>\n");
    sqlite3_reset(report.record);

    out->failed |= report.summary.memory.failed;
    arena_free(&report.summary.memory);
    page_free(&report.page);
}
