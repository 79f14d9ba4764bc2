#include "node/keys.h"

#include "base/bytes.h"
#include "sunsign/internal/chacha20.h"

#define KEYS_VERSION 2
#define KEYS_INPUT_BYTES 16 /* a block's counter and nonce */

/* first may be key. second may be NULL. */
static void keys_derive(sunsign_chacha_key *first, sunsign_chacha_key *second,
                        const sunsign_chacha_key *key, const uint32_t input[4])
{
    sunsign_chacha_key halves[2];
    sunsign_chacha20_block(key, (uint32_t *)halves, input[0], input + 1);
    sunsign_chacha20_wipe_stack();
    *first = halves[0];
    if (second != NULL) {
        *second = halves[1];
    }
    sunsign_wipe(halves, sizeof halves);
}

static void keys_absorb(sunsign_chacha_key *first, sunsign_chacha_key *second,
                        const sunsign_chacha_key *key, const uint8_t bytes[KEYS_INPUT_BYTES])
{
    uint32_t input[4];
    sunsign_copy_le32(input, bytes, sizeof input);
    keys_derive(first, second, key, input);
}

/* The id's length comes first, so that no chain of blocks is the start of another. */
void sunsign_keys_of_chip(sunsign_chacha_key *chip_key, const uint8_t secret[32],
                          const sunsign_scheme *scheme, sunsign_bytes chip_id)
{
    uint8_t input[KEYS_INPUT_BYTES] = {KEYS_VERSION, scheme->id, scheme->coupon_kind,
                                       (uint8_t)chip_id.len};
    size_t filled = 4;
    sunsign_chacha_key_load(chip_key, secret);
    for (size_t i = 0; i < chip_id.len; i++) {
        if (filled == sizeof input) {
            keys_absorb(chip_key, NULL, chip_key, input);
            sunsign_fill(input, 0, sizeof input);
            filled = 0;
        }
        input[filled++] = chip_id.data[i];
    }
    keys_absorb(chip_key, NULL, chip_key, input);
}

void sunsign_keys_of_salt(sunsign_chacha_key *root, sunsign_chacha_key *pool_key,
                          const sunsign_chacha_key *chip_key,
                          const uint8_t salt[SUNSIGN_SALT_BYTES])
{
    keys_absorb(root, pool_key, chip_key, salt);
}

static uint32_t keys_checksum(const sunsign_signer *signer)
{
    return sunsign_checksum(signer->nonce_key.words, 8) ^ signer->boot[0] ^ signer->boot[1];
}

void sunsign_keys_of_boot(sunsign_signer *signer, const sunsign_chacha_key *root,
                          const uint32_t entropy[4])
{
    keys_derive(&signer->nonce_key, NULL, root, entropy);
    signer->boot[0] = entropy[0];
    signer->boot[1] = entropy[1];
    signer->nonce_check = keys_checksum(signer);
}

bool sunsign_keys_are_sound(const sunsign_signer *signer)
{
    return sunsign_same_word(&signer->nonce_check, keys_checksum(signer));
}
