/* mask_names.h: the masks as a configuration spells them. */
#ifndef COMMON_MASK_NAMES_H
#define COMMON_MASK_NAMES_H

/* By enum rg_mask; then NULL. */
extern const char *const mask_names[];

#endif
