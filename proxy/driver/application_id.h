/* application_id.h: what marks a SQLite file as an audit store, which no agent may read. */
#ifndef PROXY_DRIVER_APPLICATION_ID_H
#define PROXY_DRIVER_APPLICATION_ID_H

enum {
    STORE_APPLICATION_ID = 0x72676174 /* "rgat" */
};

#endif
