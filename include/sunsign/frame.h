/* Frames: tagged COSE_Sign1 messages (RFC 9052), laid out in radio-formats.md.
 * Nothing here is secret, signs or touches flash. */
#ifndef SUNSIGN_FRAME_H
#define SUNSIGN_FRAME_H

#include "sunsign/base.h"

SUNSIGN_BEGIN_DECLS

#define SUNSIGN_KEY_ID_MAX_BYTES 8
#define SUNSIGN_FRAME_MAX_BYTES 16384

/* Each kind is signed under its own external_aad, so that none can pass for another. */
typedef enum {
    SUNSIGN_FRAME_READINGS = 0,
    SUNSIGN_FRAME_RESPONSE = 1,       /* the answer to a gateway's challenge */
    SUNSIGN_FRAME_REPORT = 2,         /* a node's account of broadcasts that failed to verify */
    SUNSIGN_FRAME_HEALTH = 3,         /* a sensor's report on its energy, stock and flash */
    SUNSIGN_FRAME_ACKNOWLEDGEMENT = 4 /* what a sensor did with a command or revocation list */
} sunsign_frame_kind;

/* The bytes that all frames of one node and kind share. */
typedef struct {
    uint8_t head_len;
    uint8_t context_len;
    uint16_t signature_bytes;
    uint8_t head[28];    /* the frame, up to its payload */
    uint8_t context[36]; /* the Sig_structure, up to its payload */
} sunsign_frame_format;

/* A frame that lacks only its signature. It points into the frame and the format. */
typedef struct {
    sunsign_bytes parts[2]; /* the Sig_structure: what is to be signed */
    uint8_t *signature;     /* where the signature goes; the frame ends with it */
} sunsign_frame_draft;

/* The exact size of a frame with one reading, whatever its counter.
 * SIZE_MAX, which fits no buffer, if that is over SUNSIGN_FRAME_MAX_BYTES. */
size_t sunsign_frame_size(const sunsign_frame_format *format, size_t reading_len);

SUNSIGN_END_DECLS

#endif
