/* Small writes to other hosts wait in the outbox of internal/transport/network, which describes it. */
#ifndef FARSIDE_OUTBOX_H
#define FARSIDE_OUTBOX_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

/* When a call is done with the caller's buffer. */
enum completion { NOW, LATER };

/* These send a write through the transport, mostly without a call into Go. */
void send_put(call_t, struct target, const void *source, size_t bytes, enum completion);
void send_update(call_t, struct target, size_t width, struct atomic_op);

#pragma GCC visibility pop

#endif
