#include "proxy/report/chart.h"

#include "proxy/base/clock.h"

#define MINUTE (60 * SECOND)
#define DAY (24 * 60 * MINUTE)

enum {
    MAX_LEVELS = 4,
    MAX_LABELS = 9,
};

/* From the bottom of a bar to its top. */
static const enum call_state stacking[CALL_STATE_COUNT] = {
    CALL_SUCCEEDED, CALL_REJECTED,    CALL_FAILED,  CALL_TIMED_OUT,
    CALL_CANCELLED, CALL_INTERRUPTED, CALL_RUNNING,
};

static void put_legend(struct page *page, const struct totals *totals)
{
    page_put(page, "<div class=legend>");
    for (size_t i = 0; i < CALL_STATE_COUNT; i++) {
        const char *name = call_state_name(stacking[i]);
        uint64_t calls = totals->by_state[stacking[i]];
        if (calls > 0)
            page_put(page, "<span class='state %s'>%s <b>%s</b></span>", name, name,
                     as_count(page, calls));
    }
    page_put(page, "</div>\n");
}

/* Draws lines at round numbers, and returns the highest, which no bar passes. */
static uint64_t put_levels(struct page *page, const struct summary *summary)
{
    uint64_t most = 1;
    uint64_t step = 1;

    for (size_t i = 0; i < summary->bucket_count; i++)
        most = summary->buckets[i].calls > most ? summary->buckets[i].calls : most;
    /* 1, 2, 5, 10, 20 and so on. */
    for (int i = 0; step * MAX_LEVELS < most; i++)
        step = i % 3 == 1 ? step * 5 / 2 : step * 2;

    uint64_t top = (most + step - 1) / step * step;
    for (uint64_t level = 0; level <= top; level += step)
        page_put(page, "<div class=level style='bottom:%.1f%%'><span>%s</span></div>\n",
                 100.0 * (double)level / (double)top, as_count(page, level));
    return top;
}

static void put_label(struct page *page, int64_t time, int64_t label_step)
{
    enum time_form form = label_step < MINUTE ? SECOND_OF_DAY : MINUTE_OF_DAY;

    if (time % label_step == 0)
        page_put(page, "<span%s>%s</span>", time / label_step % 2 != 0 ? " class=minor" : "",
                 as_time(page, time, time % DAY == 0 ? DATE_ONLY : form));
}

static void put_bar(struct page *page, const struct totals *bucket, int64_t time, uint64_t top)
{
    page_put(page, "<div class=bar title='%s", as_time(page, time, DATE_AND_SECOND));
    for (size_t i = 0; i < CALL_STATE_COUNT; i++) {
        if (bucket->by_state[stacking[i]] > 0)
            page_put(page, "\n%s %s", as_count(page, bucket->by_state[stacking[i]]),
                     call_state_name(stacking[i]));
    }
    page_put(page, "'>");
    for (size_t i = 0; i < CALL_STATE_COUNT; i++) {
        if (bucket->by_state[stacking[i]] > 0)
            page_put(page, "<i class=%s style='height:%.2f%%'></i>", call_state_name(stacking[i]),
                     100.0 * (double)bucket->by_state[stacking[i]] / (double)top);
    }
}

void chart_put(struct page *page, const struct summary *summary)
{
    int64_t length = summary->bucket_length;
    int64_t label_step =
        round_time_step((int64_t)summary->bucket_count * length, MAX_LABELS, length);

    page_put(page, "<section id=outcomes><h2>Calls over time <small>per %s</small></h2>\n",
             as_duration(page, length));
    put_legend(page, &summary->totals);
    page_put(page, "<div class=chart role=img aria-label='Calls over time, by outcome'>\n");

    uint64_t top = put_levels(page, summary);
    for (size_t i = 0; i < summary->bucket_count; i++) {
        int64_t time = summary->first_bucket_time + (int64_t)i * length;
        put_bar(page, &summary->buckets[i], time, top);
        put_label(page, time, label_step);
        page_put(page, "</div>\n");
    }
    page_put(page, "</div></section>\n");
}
