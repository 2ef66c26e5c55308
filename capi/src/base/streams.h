/* Keeping the library's descriptors off the numbers of standard streams that the program has closed. */
#ifndef FARSIDE_STREAMS_H
#define FARSIDE_STREAMS_H

#pragma GCC visibility push(hidden)

/* No descriptor that is opened between these calls gets the number 0, 1 or 2. Pairs may overlap, on any threads. */
void hold_closed_streams(void);
void release_closed_streams(void);

#pragma GCC visibility pop

#endif
