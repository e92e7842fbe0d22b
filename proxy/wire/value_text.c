/* The binary protocol's values, written as the text protocol has them. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "proxy/wire/row.h"

enum {
    MICROSECOND_DIGITS = 6
};

/* The servers write 1e20 and 1e-7, where printf writes 1e+20 and 1e-07. */
static void append_number(struct buffer *out, const char *number)
{
    const char *exponent = strchr(number, 'e');

    if (exponent == NULL) {
        buffer_append_string(out, number);
        return;
    }
    buffer_append(out, number, (size_t)(exponent - number) + 1);
    buffer_append_int(out, strtol(exponent + 1, NULL, 10));
}

static void append_shortest(struct buffer *out, double value, bool single)
{
    char number[2 * sizeof "-1.2345678901234567e-308"]; /* twice, for compilers that overestimate */

    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(number, sizeof number, "%.*g", digits, value);
        if ((single ? (double)strtof(number, NULL) : strtod(number, NULL)) == value)
            break;
    }
    append_number(out, number);
}

void append_double(struct buffer *out, double value)
{
    append_shortest(out, value, false);
}

static void append_real(struct buffer *out, struct rg_text bytes, unsigned decimals)
{
    uint64_t bits = uint_from_bytes(bytes);
    bool single = bytes.len == sizeof(float);
    double value;

    if (single) {
        uint32_t narrow_bits = (uint32_t)bits;
        float narrow;
        memcpy(&narrow, &narrow_bits, sizeof narrow);
        value = narrow;
    } else {
        memcpy(&value, &bits, sizeof value);
    }
    if (decimals < DECIMALS_NOT_FIXED)
        buffer_printf(out, "%.*f", (int)decimals, value);
    else
        append_shortest(out, value, single);
}

static void append_integer(struct buffer *out, const struct parameter *value)
{
    uint64_t bits = uint_from_bytes(value->value);
    uint64_t sign = UINT64_C(1) << (8 * type_width(value->type) - 1);

    if (value->is_unsigned)
        buffer_append_uint(out, bits);
    else
        buffer_append_int(out, (int64_t)((bits ^ sign) - sign));
}

/* Trailing fields that are zero are not sent, and a short read yields zero. */
static unsigned next_field(struct reader *fields, size_t width)
{
    return (unsigned)reader_uint(fields, width);
}

static void append_time_of_day(struct buffer *out, struct reader *fields, uint64_t days,
                               unsigned decimals)
{
    uint64_t hours = days * 24 + next_field(fields, 1);
    unsigned minutes = next_field(fields, 1);
    unsigned seconds = next_field(fields, 1);
    unsigned fraction = next_field(fields, 4);

    buffer_printf(out, "%02llu:%02u:%02u", (unsigned long long)hours, minutes, seconds);
    if (decimals > MICROSECOND_DIGITS)
        decimals = fraction != 0 ? MICROSECOND_DIGITS : 0;
    for (unsigned dropped = decimals; dropped < MICROSECOND_DIGITS; dropped++)
        fraction /= 10;
    if (decimals > 0)
        buffer_printf(out, ".%0*u", (int)decimals, fraction);
}

static void append_temporal(struct buffer *out, const struct parameter *value, unsigned decimals)
{
    struct reader fields = reader_of(value->value);

    if (value->type == MYSQL_TYPE_TIME) {
        if (next_field(&fields, 1) != 0)
            buffer_append_byte(out, '-');
        uint64_t days = next_field(&fields, 4);
        append_time_of_day(out, &fields, days, decimals);
        return;
    }

    unsigned year = next_field(&fields, 2);
    unsigned month = next_field(&fields, 1);
    unsigned day = next_field(&fields, 1);
    buffer_printf(out, "%04u-%02u-%02u", year, month, day);
    if (value->type == MYSQL_TYPE_DATETIME || value->type == MYSQL_TYPE_TIMESTAMP) {
        buffer_append_byte(out, ' ');
        append_time_of_day(out, &fields, 0, decimals);
    }
}

void append_value_as_text(struct buffer *out, const struct parameter *value,
                          const struct column *column)
{
    unsigned decimals = column != NULL ? column->decimals : DECIMALS_NOT_FIXED;

    if (type_is_string(value->type))
        buffer_append_text(out, value->value);
    else if (type_is_integer(value->type))
        append_integer(out, value);
    else if (type_width(value->type) > 0)
        append_real(out, value->value, decimals);
    else
        append_temporal(out, value, decimals);
}
