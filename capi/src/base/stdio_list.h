/* Flushing every stream of stdio. The library and the core both compile this file. */
#ifndef FARSIDE_STDIO_LIST_H
#define FARSIDE_STDIO_LIST_H

#include <stdio.h>
#include <stdio_ext.h>

/* The GNU C library's list of open streams. */
extern FILE *_IO_list_all;
void _IO_list_lock(void), _IO_list_unlock(void);

/* Unlike fflush(NULL), this does not stop at a stream that another thread is reading. */
static inline void flush_written_streams(void) {
    _IO_list_lock();
    for (FILE *stream = _IO_list_all; stream; stream = stream->_chain)
        if (__fpending(stream) > 0) fflush(stream);
    _IO_list_unlock();
}

#endif
