/* SHA-256 buffering and padding. */
#include "base/bytes.h"
#include "hash/kernels.h"
#include "sunsign/hash.h"

typedef void sha256_compressor(uint32_t state[8], uint32_t block[16]);

/* The block is kept zero past the bytes in use, so that padding has little to write. */
static inline void sha256_clear_block(sunsign_sha256 *hash)
{
    sunsign_wipe(hash->block, sizeof hash->block); /* by words, which a small memset may not be */
}

static void sha256_absorb(sunsign_sha256 *hash, const uint8_t *data, size_t len,
                          sha256_compressor *compress)
{
    while (len > 0) {
        size_t used = hash->used;
        size_t take = len < 64 - used ? len : 64 - used;
        sunsign_copy_short((uint8_t *)hash->block + used, data, take);
        hash->used = (uint8_t)((used + take) % 64);
        if (used + take < 64) {
            return;
        }
        compress(hash->state, hash->block);
        sha256_clear_block(hash);
        hash->blocks++;
        data += take;
        len -= take;
    }
}

static void sha256_finish(sunsign_sha256 *hash, uint8_t digest[32], sha256_compressor *compress)
{
    uint8_t *block = (uint8_t *)hash->block;
    block[hash->used] = 0x80;
    if (hash->used >= 56) {
        compress(hash->state, hash->block);
        sunsign_fill(block, 0, 56);
    }
    sunsign_store_be32(block + 56, hash->blocks >> 23);
    sunsign_store_be32(block + 60, hash->blocks << 9 | (uint32_t)hash->used << 3);
    compress(hash->state, hash->block);
    for (size_t i = 0; i < 8; i++) {
        sunsign_store_be32(digest + 4 * i, hash->state[i]);
    }
}

void sunsign_sha256_init(sunsign_sha256 *hash)
{
    uint32_t *state = hash->state;
    state[0] = 0x6a09e667, state[1] = 0xbb67ae85, state[2] = 0x3c6ef372, state[3] = 0xa54ff53a;
    state[4] = 0x510e527f, state[5] = 0x9b05688c, state[6] = 0x1f83d9ab, state[7] = 0x5be0cd19;
    sha256_clear_block(hash);
    hash->blocks = 0;
    hash->used = 0;
}

void sunsign_sha256_update(sunsign_sha256 *hash, const uint8_t *data, size_t len)
{
    sha256_absorb(hash, data, len, sunsign_sha256_compress);
}

void sunsign_sha256_final(sunsign_sha256 *hash, uint8_t digest[32])
{
    sha256_finish(hash, digest, sunsign_sha256_compress);
    sunsign_wipe(hash, sizeof *hash);
}

#ifndef SUNSIGN_EXTERNAL_SHA256_PARTS
void sunsign_sha256_parts(uint8_t digest[32], const sunsign_bytes *parts, size_t count)
{
    sunsign_sha256 hash;
    sunsign_sha256_init(&hash);
    for (size_t i = 0; i < count; i++) {
        sha256_absorb(&hash, parts[i].data, parts[i].len, sunsign_sha256_compress_public);
    }
    sha256_finish(&hash, digest, sunsign_sha256_compress_public);
}
#endif
