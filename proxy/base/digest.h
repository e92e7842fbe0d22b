/* digest.h: SHA-1 and SHA-256 that cannot fail. OpenSSL's own one-shot calls allocate, and leave
 * the digest as it was when memory has run out. */
#ifndef PROXY_BASE_DIGEST_H
#define PROXY_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

enum {
    SHA1_SIZE = 20,
    SHA256_SIZE = 32,
};

void digest_sha1(const void *data, size_t len, uint8_t *digest);
void digest_sha256(const void *data, size_t len, uint8_t *digest);

#endif
