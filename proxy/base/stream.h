/* stream.h: reading and writing a non-blocking socket, with or without TLS. */
#ifndef PROXY_BASE_STREAM_H
#define PROXY_BASE_STREAM_H

#include <openssl/ssl.h>
#include <stdbool.h>
#include <sys/types.h>

/* Owns neither field. */
struct stream {
    int fd;
    SSL *tls; /* NULL in plain text; set up by stream_use_tls */
};

enum {
    STREAM_WOULD_BLOCK = 0,
    STREAM_CLOSED = -1, /* by the peer, or by an error */
};

void stream_use_tls(struct stream *stream, SSL *tls);

/* Both return a count of bytes or one of the two values above. A write that would block is tried
 * again with the same bytes first, which may have moved and may have more behind them. */
ssize_t stream_read(const struct stream *stream, void *data, size_t size);
ssize_t stream_write(const struct stream *stream, const void *data, size_t len);

/* Whether TLS holds bytes for stream_read that no event on the socket will announce. */
static inline bool stream_has_pending(const struct stream *stream)
{
    return stream->tls != NULL && SSL_has_pending(stream->tls);
}

#endif
