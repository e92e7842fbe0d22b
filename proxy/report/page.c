#include "proxy/report/page.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/utf8.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"

enum {
    MAX_TEXT_BYTES = 800
};

void page_free(struct page *page)
{
    arena_free(&page->strings);
    buffer_free(&page->printable);
    buffer_free(&page->escaped);
}

void page_put(struct page *page, const char *format, ...)
{
    va_list arguments;
    char *markup;

    va_start(arguments, format);
    int len = vasprintf(&markup, format, arguments);
    va_end(arguments);
    if (len >= 0) {
        buffer_append(page->out, markup, (size_t)len);
        free(markup);
    }
    page->out->failed |= len < 0 || page->strings.failed;
    arena_reset(&page->strings);
}

static const char *or_empty(const char *string)
{
    return string != NULL ? string : "";
}

static void append_lines(struct buffer *out, struct rg_text text)
{
    size_t start = 0;

    for (size_t at = 0; at < text.len; at++) {
        char byte = text.data[at];
        bool ends_line = byte == '\r' && at + 1 < text.len && text.data[at + 1] == '\n';
        if (byte != '\n' && byte != '\t' && !ends_line)
            continue;
        append_printable(out, (struct rg_text){ text.data + start, at - start });
        buffer_append_byte(out, byte);
        start = at + 1;
    }
    if (start < text.len)
        append_printable(out, (struct rg_text){ text.data + start, text.len - start });
}

const char *as_text(struct page *page, struct rg_text text)
{
    struct buffer *printable = &page->printable;
    struct buffer *escaped = &page->escaped;

    buffer_clear(printable);
    buffer_clear(escaped);
    append_lines(printable, utf8_cut(text, MAX_TEXT_BYTES));
    for (size_t i = 0; i < printable->len; i++) {
        if (strchr("<>&\"'", printable->data[i]) != NULL)
            buffer_printf(escaped, "&#%d;", printable->data[i]);
        else
            buffer_append_byte(escaped, printable->data[i]);
    }
    if (text.len > MAX_TEXT_BYTES)
        buffer_append_string(escaped, "&hellip;");
    page->out->failed |= printable->failed || escaped->failed;
    return or_empty(arena_string(&page->strings, buffer_text(escaped)));
}

const char *as_count(struct page *page, uint64_t count)
{
    if (count < 1000)
        return or_empty(arena_printf(&page->strings, "%" PRIu64, count));
    return or_empty(
        arena_printf(&page->strings, "%s,%03d", as_count(page, count / 1000), (int)(count % 1000)));
}

struct unit {
    const char *name;
    double size;
};

/* `units` grow, and end in one without a name. */
static const char *in_units(struct page *page, double value, const struct unit *units)
{
    while (units[1].name != NULL && value >= units[1].size)
        units++;
    value /= units->size;

    bool whole = value >= 100 || value == (double)(int)value;
    return or_empty(arena_printf(&page->strings, "%.*f %s", whole ? 0 : 1, value, units->name));
}

const char *as_size(struct page *page, uint64_t bytes)
{
    static const struct unit units[] = { { "B", 1 },    { "kB", 1e3 },  { "MB", 1e6 },
                                         { "GB", 1e9 }, { "TB", 1e12 }, { NULL, 0 } };

    return in_units(page, (double)bytes, units);
}

const char *as_duration(struct page *page, int64_t microseconds)
{
    static const struct unit units[] = { { "&micro;s", 1 }, { "ms", 1e3 },   { "s", 1e6 },
                                         { "min", 60e6 },   { "h", 3600e6 }, { "d", 86400e6 },
                                         { NULL, 0 } };

    return in_units(page, microseconds > 0 ? (double)microseconds : 0, units);
}

const char *as_time(struct page *page, int64_t time, enum time_form form)
{
    /* Where each form lies in `stamp`. */
    static const struct {
        size_t start;
        size_t len;
    } parts[] = {
        [DATE_AND_SECOND] = { 0, 19 },
        [DATE_ONLY] = { 0, 10 },
        [SECOND_OF_DAY] = { 11, 8 },
        [MINUTE_OF_DAY] = { 11, 5 },
    };
    char stamp[sizeof "2000-01-01 00:00:00"];
    time_t seconds = time / SECOND;
    struct tm utc;

    if (gmtime_r(&seconds, &utc) == NULL ||
        strftime(stamp, sizeof stamp, "%Y-%m-%d %H:%M:%S", &utc) != sizeof stamp - 1)
        return "";
    return or_empty(arena_string(&page->strings,
                                 (struct rg_text){ stamp + parts[form].start, parts[form].len }));
}
