package shmem;

import java.util.concurrent.atomic.AtomicBoolean;

/** Lets one thread at a time into the collectives of a team or a pSync. */
final class Gate {
    private final AtomicBoolean busy = new AtomicBoolean();

    void enter(String method) {
        Job.requireInStep(method);
        if (!busy.compareAndSet(false, true)) {
            throw Misuse.state(method, "another thread of this PE is in a collective on the same team or pSync");
        }
    }

    void leave() {
        busy.setRelease(false);
    }
}
