/* bounds.h: the fixed limits on what a client can make the front hold. See docs/clients.md. */
#ifndef PROXY_MYSQL_FRONT_BOUNDS_H
#define PROXY_MYSQL_FRONT_BOUNDS_H

enum {
    LOGIN_TIMEOUT_S = 10,
    MAX_LOGIN_PACKET_BYTES = 16 * 1024,
    /* How long a client may leave its answer unread. */
    WRITE_TIMEOUT_S = 60,
    /* Of commands that wait their turn; beyond it the socket is not read. */
    MAX_PIPELINED_BYTES = 256 * 1024,
    /* Of the results of one multi-statement request, which cannot be paused between statements. */
    MAX_UNREAD_BYTES = 64 * 1024 * 1024,
    /* For prepared statements, long data and cursors together: those of one connection, and those
     * of all of an agent's connections on one worker. */
    MAX_HELD_MIB = 64,
    MAX_AGENT_HELD_MIB = 256,
    /* Of unfinished commands and unread answers, on an agent's other connections on one worker.
     * Beyond it a connection may buffer no more than MAX_PIPELINED_BYTES. */
    MAX_AGENT_BUFFERED_MIB = 256,
};

#endif
