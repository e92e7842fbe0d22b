/* mask.h: what masked values look like. */
#ifndef PLUGIN_GUARD_MASK_H
#define PLUGIN_GUARD_MASK_H

enum {
    MASK_HASH_DIGITS = 32,
    MASK_LONGEST_DOMAIN = 255,
};

#define MASK_STARS "***"

#endif
