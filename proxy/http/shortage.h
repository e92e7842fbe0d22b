/* shortage.h: notices when libevent finds no memory. evhttp does not: it drops the bytes that it
 * cannot copy, from the middle of a request or a reply, or calls the request a bad one. */
#ifndef PROXY_HTTP_SHORTAGE_H
#define PROXY_HTTP_SHORTAGE_H

#include <event2/event.h>
#include <stdbool.h>

/* From now on, a failed allocation of libevent's on this thread is noted. */
void shortage_watch(struct event *alarm);
void shortage_end_watch(void);

/* Activates the alarm. Until shortage_forget, evhttp gets no new connection and no new buffer. */
void shortage_note(void);
bool shortage_happened(void);
void shortage_forget(void);

#endif
