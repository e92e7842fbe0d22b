/* log.h: one line per event on standard error, from any thread. Never log a secret or row value. */
#ifndef PROXY_BASE_LOG_H
#define PROXY_BASE_LOG_H

#include "common/buffer.h"

enum log_level {
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
};

#define log_info(...) log_line(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_line(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_line(LOG_LEVEL_ERROR, __VA_ARGS__)

void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

/* False for control characters, line separators and direction overrides. */
bool is_printable(uint32_t code_point);
/* Appends `text` so that a terminal shows it as one line of text: control characters, direction
 * overrides and bytes that are not UTF-8 become escapes such as \n and \x1b. */
void append_printable(struct buffer *out, struct rg_text text);

#endif
