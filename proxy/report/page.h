/* page.h: an HTML page being written, and values as it shows them. */
#ifndef PROXY_REPORT_PAGE_H
#define PROXY_REPORT_PAGE_H

#include "common/arena.h"
#include "common/buffer.h"

/* Zero it and set `out`, which fails if memory runs out. */
struct page {
    struct buffer *out;
    struct arena strings;
    struct buffer printable;
    struct buffer escaped;
};

void page_free(struct page *page);
/* Appends markup, and ends the life of the strings that the functions below have returned. */
void page_put(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);
void page_put_style(struct page *page);

/* Safe in an element and in a quoted attribute. Line breaks stay, control characters become visible
 * escapes, and long text is cut short. */
const char *as_text(struct page *page, struct rg_text text);
/* 1,234,567 */
const char *as_count(struct page *page, uint64_t count);
/* 1.2 MB */
const char *as_size(struct page *page, uint64_t bytes);
/* 1.2 ms */
const char *as_duration(struct page *page, int64_t microseconds);

enum time_form {
    DATE_AND_SECOND,
    DATE_ONLY,
    SECOND_OF_DAY,
    MINUTE_OF_DAY,
};

/* In UTC. */
const char *as_time(struct page *page, int64_t time, enum time_form form);

#endif
