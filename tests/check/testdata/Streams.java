import shmem.*;

/** Makes long streams of small calls on 3 PEs. Given the name of one, it ends that with a race. Or else it runs all, with no race. */
public class Streams {
    static final int WORDS = 20_000;

    static int wordAt(int step) {
        return step * 7919 % WORDS;
    }

    static void step(String stream, Addr a, int at, int pe) {
        switch (stream) {
            case "puts" -> a.putLongAt(at, 1, pe); // puts
            case "quiets" -> {
                a.putLongAt(at, 1, pe); // quiets
                ShMem.quiet();
            }
            case "adds" -> a.addLongAt(at, 1, pe); // adds
            case "fetches" -> a.fAddLongAt(at, 1, pe); // fetches
            case "own" -> a.putLongAt(at, a.getLongAt(at) + 1); // own
            default -> a.getLongAt(at, pe); // gets
        }
    }

    public static void main(String[] args) throws ShMemException {
        ShMem.startPEs(0);
        Addr a = Addr.zeroed(WORDS * Long.BYTES);
        int rank = ShMem.getMyPE(), last = wordAt(WORDS - 1);
        boolean races = args.length > 0;
        for (String stream : races ? args : "puts quiets adds fetches own gets".split(" ")) {
            for (int i = 0; i < WORDS && (!races || rank == 1); i++) {
                step(stream, a, wordAt(i), (rank + 1) % 3);
            }
            if (!races) {
                ShMem.barrierAll();
            }
            if (rank == 0 && stream.equals("gets")) {
                a.putLongAt(last, 1, 2); // writes
            } else if (rank == 0) {
                a.getLongAt(last, stream.equals("own") ? 1 : 2); // reads
            }
            ShMem.barrierAll();
        }
    }
}
