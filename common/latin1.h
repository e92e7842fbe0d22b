/* latin1.h: the character set that the servers call latin1. */
#ifndef COMMON_LATIN1_H
#define COMMON_LATIN1_H

#include <stdint.h>

uint32_t latin1_code_point(unsigned char byte);
/* `?` for a character that it lacks. */
int latin1_byte(uint32_t code_point);

#endif
