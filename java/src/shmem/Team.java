package shmem;

/**
 * An ordered set of PEs, numbered from 0. The collectives of {@link Addr} that take a team need no
 * work arrays. Threads may run collectives at once if their teams differ.
 */
public final class Team {
    private static final Object DESTROYING = new Object();
    private static Team world, shared;

    private final long handle;
    private final Group group;
    private final int me;

    private Team(String method, long handle) {
        Group unsized = Group.team(handle, 0);
        this.handle = handle;
        group = Group.team(handle, (int) unsized.call(method, C.shmem_team_n_pes, 0, 0, 0, 0));
        me = (int) unsized.call(method, C.shmem_team_my_pe, 0, 0, 0, 0);
    }

    static void start() {
        world = new Team("startPEs", C.TEAM_WORLD);
        shared = new Team("startPEs", C.TEAM_SHARED);
    }

    static Group world(String method) {
        Job.requireRunning(method);
        return world.group;
    }

    static Group groupOf(String method, Team team) {
        return Misuse.nonNull(method, "team", team).group;
    }

    /** {@return the team of all PEs} */
    public static Team world() {
        Job.requireRunning("world");
        return world;
    }

    /** {@return the team of the PEs on this host} */
    public static Team shared() {
        Job.requireRunning("shared");
        return shared;
    }

    /** {@return the caller's number in the team} */
    public int getMyPE() {
        group.requireLive("getMyPE");
        return me;
    }

    /** {@return the number of members} */
    public int getNumPEs() {
        group.requireLive("getNumPEs");
        return group.size;
    }

    /**
     * Finds a member of this team in another.
     *
     * @param pe its number here
     * @param other the other team
     * @return its number there, or -1 unless it is in both
     */
    public int translatePE(int pe, Team other) {
        String method = "translatePE";
        synchronized (DESTROYING) {
            group.requireLive(method);
            groupOf(method, other).requireLive(method);
            return (int) Library.call(method, C.shmem_team_translate_pe, Library.NO_PE, handle, pe, other.handle);
        }
    }

    /** Waits for all members. */
    public void sync() {
        group.meet("sync", C.shmem_team_sync);
    }

    /** Completes this PE's puts and atomics, and waits for all members. */
    public void barrier() {
        Trace.begin("barrier", C.TRACE_SYNC, C.TRACE_NONE, C.TRACE_NONE);
        try {
            Near.quiet("barrier");
            group.meet("barrier", C.shmem_team_sync);
        } finally {
            Trace.end();
        }
    }

    /**
     * Makes a team of some members. It is collective over this team.
     *
     * @param start the first member's number here
     * @param stride the distance from one to the next, which may be negative
     * @param size their number
     * @return the new team, or null on a PE that is left out
     * @throws ShMemException on every member, if one lacks the memory
     */
    public Team splitStrided(int start, int stride, int size) throws ShMemException {
        String method = "splitStrided";
        long last = start + (size - 1L) * stride;
        if (size < 1 || size > 1 && stride == 0 || Math.min(start, last) < 0 || Math.max(start, last) >= group.size) {
            throw Misuse.argument(method, "start %d, stride %d and size %d do not name distinct members of a team of %d",
                    start, stride, size, group.size);
        }
        return split(method, 1, out ->
                Library.call(method, C.shmem_team_split_strided, Library.NO_PE, handle, start, stride, size, 0, 0, out, 0))[0];
    }

    /**
     * Lays the members out in rows, the last of which may be short. It is collective over this team.
     *
     * @param xrange the length of a row
     * @return two teams: the caller's row, and its column
     * @throws ShMemException on every member, if one lacks the memory
     */
    public Team[] split2D(int xrange) throws ShMemException {
        String method = "split2D";
        if (xrange < 1) {
            throw Misuse.argument(method, "the row length %d is not positive", xrange);
        }
        return split(method, 2, out ->
                Library.call(method, C.shmem_team_split_2d, Library.NO_PE, handle, xrange, 0, 0, out, 0, 0, out + Long.BYTES));
    }

    private interface Split {
        /** Stores the new handles from an address on, and returns zero if it succeeds. */
        long into(long out);
    }

    private Team[] split(String method, int count, Split split) throws ShMemException {
        long out = 0;
        group.enter(method);
        Trace.begin(method, C.TRACE_TEAM, C.TRACE_NONE, C.TRACE_NONE);
        try {
            out = Memory.allocate(method, count * Long.BYTES);
            if (split.into(out) != 0) {
                throw new ShMemException(Job.describe(method, "not enough memory for another team"));
            }
            Team[] teams = new Team[count];
            for (int i = 0; i < count; i++) {
                long child = Words.loadLong(out + i * Long.BYTES);
                teams[i] = child == C.TEAM_INVALID ? null : new Team(method, child);
            }
            return teams;
        } finally {
            Trace.end();
            Library.free(out);
            group.gate.leave();
        }
    }

    /** Ends a team that a split made. It is collective over that team. */
    public void destroy() {
        String method = "destroy";
        if (this == world || this == shared) {
            throw Misuse.state(method, "the world and shared teams cannot be destroyed");
        }
        group.enter(method);
        try {
            synchronized (DESTROYING) {
                group.destroyed = true;
            }
            group.call(method, C.shmem_team_destroy, 0, 0, 0, 0);
        } finally {
            group.gate.leave();
        }
    }
}
