#include "proxy/base/digest.h"

#define OPENSSL_API_COMPAT 10101 /* whose contexts can live on the stack */
#include <openssl/sha.h>

void digest_sha1(const void *data, size_t len, uint8_t *digest)
{
    SHA_CTX context;

    SHA1_Init(&context);
    SHA1_Update(&context, data, len);
    SHA1_Final(digest, &context);
}

void digest_sha256(const void *data, size_t len, uint8_t *digest)
{
    SHA256_CTX context;

    SHA256_Init(&context);
    SHA256_Update(&context, data, len);
    SHA256_Final(digest, &context);
}
