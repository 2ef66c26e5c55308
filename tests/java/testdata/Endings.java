import java.util.concurrent.locks.LockSupport;
import shmem.*;

/** Ways for a job to start and end, each of which needs JVMs of its own. */
public class Endings {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("early")) {
            early();
            return;
        }
        ShMem.startPEs(0);
        if (args[0].equals("examples")) {
            for (int i = 1; i < args.length; i++) {
                Class.forName(args[i]).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            }
            return;
        }
        if (args[0].equals("hook")) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                ShMem.barrierAll();
                System.out.println("hook");
            }));
            return;
        }
        if (args[0].equals("throw_hook")) {
            throwBeforeCollectiveHook();
            return;
        }
        if (args[0].equals("stuck_hook")) {
            exitIntoCollectiveHook();
            return;
        }
        if (args[0].equals("refused")) {
            refusedTransfers();
            return;
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook of PE " + ShMem.getMyPE())));
        try (Addr never = Addr.zeroed(8)) {
            if (ShMem.getMyPE() == 1) {
                end(args[0]);
            }
            never.waitLong(0);
        }
    }

    private static void throwBeforeCollectiveHook() throws ShMemException {
        Addr block = new Addr(8);
        if (ShMem.getMyPE() == 1) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> printRefusals(ShMem::barrierAll, block::free, Team.world()::sync)));
            throw new ArithmeticException("on purpose");
        }
        ShMem.barrierAll();
        System.out.println("released");
    }

    /** PE 0 frees the hook once the job has been reported as stuck. */
    private static void exitIntoCollectiveHook() throws ShMemException {
        Addr flag = Addr.zeroed(8);
        if (ShMem.getMyPE() == 1) {
            Runtime.getRuntime().addShutdownHook(new Thread(ShMem::barrierAll));
            System.exit(3);
        }
        new Thread(() -> {
            LockSupport.parkNanos(15_000_000_000L);
            ShMem.barrierAll();
        }).start();
        flag.waitLong(0);
    }

    /** Only the last transfer moves anything. */
    private static void refusedTransfers() throws ShMemException {
        Addr block = new Addr(8), signal = Addr.zeroed(8);
        printRefusals(() -> block.putLong(new long[2], 0),
                () -> block.putSignalLong(new long[2], signal, 1, ShMem.SIGNAL_SET, 0),
                () -> block.putSignalLong(new long[1], signal, 1, -1, 0));
        block.putInt(new int[2], 0);
    }

    private static void printRefusals(Call... calls) {
        for (Call call : calls) {
            try {
                call.run();
            } catch (ShMemException | RuntimeException e) {
                System.out.println(e.getClass().getSimpleName());
            }
        }
    }

    private static void end(String how) {
        switch (how) {
            case "throw" -> {
                new Thread(() -> {
                    while (true) {
                        LockSupport.park();
                    }
                }).start();
                throw new ArithmeticException("on purpose");
            }
            case "exit" -> System.exit(7);
            case "global_exit" -> ShMem.globalExit(0);
            default -> System.out.println("ready");
        }
    }

    private interface Call {
        void run() throws ShMemException;
    }

    private static void early() throws ShMemException {
        Call[] calls = {() -> new Addr(8), () -> new PSync(1), ShMem::quiet, ShMem::getMyPE, () -> ShMem.startPEs(0)};
        for (Call call : calls) {
            try {
                call.run();
                System.out.println("PEs: " + ShMem.getNumPEs());
            } catch (IllegalStateException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
