#include "proxy/session/warnings.h"

#include "common/utf8.h"

enum {
    MAX_MESSAGE_BYTES = 1024,
};

void warnings_add(struct session *session, const struct warning *warning)
{
    if (session->warning_count < MAX_LISTED_WARNINGS) {
        write_uint(&session->warnings, warning->number, sizeof warning->number);
        write_text(&session->warnings, warning->level);
        write_text(&session->warnings, utf8_cut(warning->message, MAX_MESSAGE_BYTES));
    }
    if (session->warning_count < UINT16_MAX)
        session->warning_count++;
}

bool warnings_next(struct reader *reader, struct warning *warning)
{
    warning->number = (uint16_t)reader_uint(reader, sizeof warning->number);
    warning->level = reader_text(reader);
    warning->message = reader_text(reader);
    return !reader->failed;
}

bool warning_is_error(const struct warning *warning)
{
    return text_equal(warning->level, TEXT("Error"));
}

void session_set_warnings(struct session *session, const struct warning *warnings, size_t count)
{
    if (session->warning_count > 0) {
        buffer_free(&session->warnings);
        session->warning_count = 0;
    }
    for (size_t i = 0; i < count; i++)
        warnings_add(session, &warnings[i]);
}
