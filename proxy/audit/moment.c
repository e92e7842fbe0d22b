#include "proxy/audit/moment.h"

#include <ctype.h>

#include "proxy/base/clock.h"

static bool parse_age(const char *text, int64_t now, int64_t *moment)
{
    static const char units[] = "smhdw";
    static const int64_t seconds[] = { 1, 60, 3600, 24 * 3600, 7 * 24 * 3600 };
    size_t len = strlen(text);
    const char *unit = len > 0 ? strchr(units, text[len - 1]) : NULL;
    uint64_t count;

    if (unit == NULL || !text_to_uint((struct rg_text){ text, len - 1 }, &count))
        return false;

    int64_t length = seconds[unit - units] * SECOND;
    *moment = count <= (uint64_t)(now / length) ? now - (int64_t)count * length : 0;
    return true;
}

static const char *parse_fraction(const char *text, int64_t *microseconds)
{
    if (text[0] != '.' || !isdigit((unsigned char)text[1]))
        return text;
    text++;
    for (int64_t weight = SECOND / 10; isdigit((unsigned char)*text); weight /= 10)
        *microseconds += weight * (*text++ - '0');
    return text;
}

static const char *parse_time_of_day(const char *text, struct tm *time, int64_t *microseconds)
{
    text = strptime(text, "%H:%M", time);
    if (text != NULL && *text == ':')
        text = strptime(text, ":%S", time);
    if (text != NULL)
        text = parse_fraction(text, microseconds);
    return text != NULL && *text != '\0' ? strptime(text, "%z", time) : text;
}

static bool parse_date(const char *text, int64_t *moment)
{
    struct tm time = { 0 };
    int64_t microseconds = 0;

    /* strptime would take "27-01-04" for a day of the year 27. */
    if (strspn(text, "0123456789") != 4)
        return false;
    text = strptime(text, "%Y-%m-%d", &time);
    if (text != NULL && (*text == 'T' || *text == ' '))
        text = parse_time_of_day(text + 1, &time, &microseconds);
    if (text == NULL || *text != '\0')
        return false;

    struct tm normal = time;
    *moment = (timegm(&normal) - time.tm_gmtoff) * SECOND + microseconds;
    return normal.tm_mday == time.tm_mday;
}

bool moment_parse(const char *text, int64_t now, int64_t *moment)
{
    if (!parse_age(text, now, moment) && !parse_date(text, moment))
        return false;
    if (*moment < 1)
        *moment = 1;
    return true;
}
