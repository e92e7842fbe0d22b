/* codec.h: the MySQL protocol's integers, strings and packets. Its constants are libmariadb's. */
#ifndef PROXY_WIRE_CODEC_H
#define PROXY_WIRE_CODEC_H

#include <mysql.h>

#include "common/buffer.h"

enum {
    PACKET_HEADER_SIZE = 4,
    PACKET_MAX_PAYLOAD = 0xffffff, /* a packet this long is continued by the next */
    MAX_LENGTH_SIZE = 9,           /* of a length-encoded integer */
    MARK_OK = 0x00,
    MARK_NULL = 0xfb,
    MARK_EOF = 0xfe,
    MARK_ERROR = 0xff,
};

/* Borrows one payload. After a short read `failed` stays set and every read yields nothing. */
struct reader {
    const char *next;
    size_t left;
    bool failed;
};

static inline struct reader reader_of(struct rg_text payload)
{
    return (struct reader){ payload.data, payload.len, false };
}

static inline struct rg_text reader_bytes(struct reader *reader, uint64_t len)
{
    if (len > reader->left) {
        *reader = (struct reader){ "", 0, true };
        return (struct rg_text){ "", 0 };
    }
    struct rg_text field = { reader->next, len };
    reader->next += len;
    reader->left -= len;
    return field;
}

/* Little-endian, of at most 8 bytes. */
static inline uint64_t uint_from_bytes(struct rg_text bytes)
{
    uint64_t value = 0;

    for (size_t i = bytes.len; i > 0; i--)
        value = (value << 8) | (unsigned char)bytes.data[i - 1];
    return value;
}

static inline uint64_t reader_uint(struct reader *reader, size_t width)
{
    return uint_from_bytes(reader_bytes(reader, width));
}

/* A length-encoded integer. */
static inline uint64_t reader_length(struct reader *reader)
{
    uint64_t first = reader_uint(reader, 1);

    if (first < MARK_NULL)
        return first;
    if (first == MARK_NULL || first == MARK_ERROR)
        return reader_bytes(reader, UINT64_MAX).len;
    return reader_uint(reader, first == MARK_EOF ? 8 : first - 0xfa);
}

/* A length-encoded string. */
static inline struct rg_text reader_text(struct reader *reader)
{
    return reader_bytes(reader, reader_length(reader));
}

static inline struct rg_text reader_rest(struct reader *reader)
{
    return reader_bytes(reader, reader->left);
}

/* The payload of one packet. */
static inline struct rg_text reader_packet(struct reader *reader)
{
    return reader_bytes(reader, reader_uint(reader, PACKET_HEADER_SIZE) & PACKET_MAX_PAYLOAD);
}

/* A string that ends in NUL; the NUL is consumed and not counted. */
struct rg_text reader_string(struct reader *reader);

static inline void uint_to_bytes(char *bytes, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        bytes[i] = (char)(value >> (8 * i));
}

static inline void write_uint(struct buffer *out, uint64_t value, size_t width)
{
    char bytes[sizeof value];

    uint_to_bytes(bytes, value, sizeof bytes);
    buffer_append(out, bytes, width < sizeof bytes ? width : sizeof bytes);
}

/* The slow half of put_length. */
char *put_long_length(char *at, uint64_t value);

/* Length-encoded, into room for MAX_LENGTH_SIZE bytes. Returns the end. */
static inline char *put_length(char *at, uint64_t value)
{
    if (value >= MARK_NULL)
        return put_long_length(at, value);
    *at = (char)value;
    return at + 1;
}

/* Length-encoded. */
void write_length(struct buffer *out, uint64_t value);
void write_text(struct buffer *out, struct rg_text text);

/* Append the payload between these two. It is split if it is too long for one packet. */
size_t packet_begin(struct buffer *out);
void packet_end(struct buffer *out, size_t begun, uint8_t *sequence);
void packet_write(struct buffer *out, struct rg_text payload, uint8_t *sequence);
/* Appends `count` whole packets, at least one, that are in sequence among themselves. */
void packets_copy(struct buffer *out, struct rg_text packets, size_t count, uint8_t *sequence);

struct packet {
    struct rg_text payload;
    size_t size; /* of the input that it took, or the least that it will take */
    uint8_t first_sequence;
    uint8_t next_sequence;
};

static inline size_t packet_payload_len(const char header[PACKET_HEADER_SIZE])
{
    const unsigned char *bytes = (const unsigned char *)header;

    return bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16;
}

/* The slow half of packet_read. */
bool packet_join(char *input, size_t len, struct packet *packet);

/* Takes the payload at the start of `input`, joining continued packets in place. If it has not all
 * arrived, returns false, changes no input, and sets only `size`. */
static inline bool packet_read(char *input, size_t len, struct packet *packet)
{
    packet->size = PACKET_HEADER_SIZE;
    if (len < PACKET_HEADER_SIZE)
        return false;

    size_t payload_len = packet_payload_len(input);
    if (payload_len == PACKET_MAX_PAYLOAD)
        return packet_join(input, len, packet);
    packet->size += payload_len;
    if (len < packet->size)
        return false;
    packet->payload = (struct rg_text){ input + PACKET_HEADER_SIZE, payload_len };
    packet->first_sequence = (uint8_t)input[3];
    packet->next_sequence = (uint8_t)(packet->first_sequence + 1);
    return true;
}

#endif
