#include "proxy/base/stream.h"

#include <errno.h>
#include <openssl/err.h>
#include <sys/socket.h>

void stream_use_tls(struct stream *stream, SSL *tls)
{
    SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    /* One system call for a record's header and body, not two. */
    SSL_set_read_ahead(tls, 1);
    stream->tls = tls;
}

static ssize_t socket_outcome(ssize_t count)
{
    if (count > 0)
        return count;
    return count < 0 && (errno == EAGAIN || errno == EINTR) ? STREAM_WOULD_BLOCK : STREAM_CLOSED;
}

static ssize_t tls_failure(const SSL *tls)
{
    int reason = SSL_get_error(tls, 0);

    if (reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE)
        return STREAM_WOULD_BLOCK;
    /* What stays in the thread's queue would be blamed on the next connection. */
    ERR_clear_error();
    return STREAM_CLOSED;
}

ssize_t stream_read(const struct stream *stream, void *data, size_t size)
{
    size_t count;

    if (stream->tls == NULL)
        return socket_outcome(recv(stream->fd, data, size, 0));
    return SSL_read_ex(stream->tls, data, size, &count) ? (ssize_t)count : tls_failure(stream->tls);
}

ssize_t stream_write(const struct stream *stream, const void *data, size_t len)
{
    size_t written = 0;

    if (stream->tls == NULL)
        return socket_outcome(send(stream->fd, data, len, MSG_NOSIGNAL));
    /* TLS takes one record a call. */
    while (written < len) {
        size_t count;
        if (!SSL_write_ex(stream->tls, (const char *)data + written, len - written, &count))
            return tls_failure(stream->tls) == STREAM_CLOSED ? STREAM_CLOSED : (ssize_t)written;
        written += count;
    }
    return (ssize_t)written;
}
