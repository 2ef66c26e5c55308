import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import shmem.ShMem;

/** Runs the JUnit tests on every PE, in the same order. The first failure ends the job. */
public class Suite {
    static final Class<?>[] TESTS = {
        MemoryTest.class, TransferTest.class, AtomicTest.class, CollectiveTest.class, ThreadTest.class, FaultTest.class,
    };

    public static void main(String[] args) throws Exception {
        ShMem.startPEs(0);
        JUnitCore junit = new JUnitCore();
        junit.addListener(new RunListener() {
            @Override
            public void testFailure(Failure failure) {
                System.err.println("PE " + ShMem.getMyPE() + ": " + failure.getTestHeader() + "\n" + failure.getTrimmedTrace());
                System.exit(1);
            }

            @Override
            public void testFinished(Description test) {
                ShMem.barrierAll();
            }
        });
        int count = junit.run(Request.classes(TESTS)).getRunCount();
        if (args.length > 0) {
            Coverage.check();
        }
        if (ShMem.getMyPE() == 0) {
            System.out.println("passed " + count + " tests");
        }
    }
}
