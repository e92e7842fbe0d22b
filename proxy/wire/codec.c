#include "proxy/wire/codec.h"

struct rg_text reader_string(struct reader *reader)
{
    const char *end = reader->left > 0 ? memchr(reader->next, '\0', reader->left) : NULL;
    struct rg_text string =
        reader_bytes(reader, end != NULL ? (size_t)(end - reader->next) : SIZE_MAX);

    reader_bytes(reader, 1);
    return string;
}

char *put_long_length(char *at, uint64_t value)
{
    size_t width = value <= UINT16_MAX ? 2 : value <= PACKET_MAX_PAYLOAD ? 3 : sizeof value;

    *at = (char)(width == sizeof value ? MARK_EOF : 0xfa + width);
    uint_to_bytes(at + 1, value, width);
    return at + 1 + width;
}

void write_length(struct buffer *out, uint64_t value)
{
    char *start = buffer_reserve(out, MAX_LENGTH_SIZE);

    if (start != NULL)
        out->len += (size_t)(put_length(start, value) - start);
}

void write_text(struct buffer *out, struct rg_text text)
{
    char *start = buffer_reserve(out, MAX_LENGTH_SIZE + text.len);

    if (start != NULL)
        out->len += (size_t)(text_copy(put_length(start, text.len), text) - start);
}

static void put_header(char *header, size_t payload_len, size_t sequence)
{
    uint_to_bytes(header, payload_len, 3);
    header[3] = (char)sequence;
}

size_t packet_begin(struct buffer *out)
{
    size_t begun = out->len;

    write_uint(out, 0, PACKET_HEADER_SIZE);
    return begun;
}

static NEVER_INLINE void split_packet(struct buffer *out, size_t begun, uint8_t *sequence)
{
    size_t len = out->len - begun - PACKET_HEADER_SIZE;
    size_t continuations = len / PACKET_MAX_PAYLOAD;
    if (buffer_reserve(out, continuations * PACKET_HEADER_SIZE) == NULL)
        return;
    char *first = out->data + begun;
    for (size_t i = continuations; i > 0; i--) {
        size_t part_len = i == continuations ? len % PACKET_MAX_PAYLOAD : PACKET_MAX_PAYLOAD;
        char *header = first + i * (PACKET_HEADER_SIZE + PACKET_MAX_PAYLOAD);
        memmove(header + PACKET_HEADER_SIZE, first + PACKET_HEADER_SIZE + i * PACKET_MAX_PAYLOAD,
                part_len);
        put_header(header, part_len, *sequence + i);
    }
    put_header(first, PACKET_MAX_PAYLOAD, *sequence);
    out->len += continuations * PACKET_HEADER_SIZE;
    *sequence = (uint8_t)(*sequence + continuations + 1);
}

void packet_end(struct buffer *out, size_t begun, uint8_t *sequence)
{
    if (out->failed)
        return;

    size_t len = out->len - begun - PACKET_HEADER_SIZE;
    if (len < PACKET_MAX_PAYLOAD)
        put_header(out->data + begun, len, (*sequence)++);
    else
        split_packet(out, begun, sequence);
}

void packet_write(struct buffer *out, struct rg_text payload, uint8_t *sequence)
{
    size_t begun = packet_begin(out);

    buffer_append_text(out, payload);
    packet_end(out, begun, sequence);
}

void packets_copy(struct buffer *out, struct rg_text packets, size_t count, uint8_t *sequence)
{
    size_t at = out->len;

    buffer_append_text(out, packets);
    if ((uint8_t)packets.data[3] == *sequence) {
        *sequence = (uint8_t)(*sequence + count);
        return;
    }
    for (; at < out->len; at += PACKET_HEADER_SIZE + packet_payload_len(out->data + at))
        out->data[at + 3] = (char)(*sequence)++;
}

bool packet_join(char *input, size_t len, struct packet *packet)
{
    size_t part_len = PACKET_MAX_PAYLOAD;
    size_t parts = 0;

    for (packet->size = 0; part_len == PACKET_MAX_PAYLOAD; parts++) {
        const char *header = input + packet->size;
        packet->size += PACKET_HEADER_SIZE;
        if (len < packet->size)
            return false;
        part_len = packet_payload_len(header);
        packet->size += part_len;
        if (len < packet->size)
            return false;
    }

    char *payload = input + PACKET_HEADER_SIZE;
    for (size_t i = 1; i < parts; i++)
        memmove(payload + i * PACKET_MAX_PAYLOAD,
                payload + i * (PACKET_HEADER_SIZE + PACKET_MAX_PAYLOAD),
                i + 1 < parts ? PACKET_MAX_PAYLOAD : part_len);
    packet->payload = (struct rg_text){ payload, packet->size - parts * PACKET_HEADER_SIZE };
    packet->first_sequence = (uint8_t)input[3];
    packet->next_sequence = (uint8_t)(packet->first_sequence + parts);
    return true;
}
