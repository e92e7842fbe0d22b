#include "proxy/base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/utf8.h"
#include "proxy/base/clock.h"

enum {
    MAX_MESSAGE_BYTES = 2048,
    MAX_LINE_BYTES = 64 + 4 * MAX_MESSAGE_BYTES, /* with every byte escaped */
};

bool is_printable(uint32_t code_point)
{
    bool control = code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f);
    bool changes_layout = (code_point >= 0x2028 && code_point <= 0x202e) ||
                          (code_point >= 0x2066 && code_point <= 0x2069);

    return !control && !changes_layout;
}

static void append_escape(struct buffer *out, char byte)
{
    if (byte == '\n')
        buffer_append_string(out, "\\n");
    else if (byte == '\r')
        buffer_append_string(out, "\\r");
    else if (byte == '\t')
        buffer_append_string(out, "\\t");
    else
        buffer_printf(out, "\\x%02x", (unsigned char)byte);
}

void append_printable(struct buffer *out, struct rg_text text)
{
    while (text.len > 0) {
        uint32_t code_point = 0;
        size_t len = utf8_decode(text, &code_point);

        if (len > 0 && is_printable(code_point)) {
            buffer_append(out, text.data, len);
        } else {
            append_escape(out, text.data[0]);
            len = 1;
        }
        text.data += len;
        text.len -= len;
    }
}

void log_line(enum log_level level, const char *format, ...)
{
    static const char *const level_names[] = { "info", "warning", "error" };
    char message[MAX_MESSAGE_BYTES];
    char stamp[sizeof "2000-01-01T00:00:00"];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    int64_t now = clock_wall();
    time_t seconds = now / SECOND;
    struct tm utc;
    (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));

    /* It never grows, so a lack of memory can be logged. */
    char room[MAX_LINE_BYTES];
    struct buffer line = { .data = room, .capacity = sizeof room };
    buffer_printf(&line, "%s.%03dZ %s ", stamp, (int)(now % SECOND / MILLISECOND),
                  level_names[level]);
    append_printable(&line, text_of(message));
    buffer_append_byte(&line, '\n');
    (void)fwrite(line.data, 1, line.len, stderr);
}
