import shmem.ShMem;

/** Each PE says who it is. */
public class Hello {
    public static void main(String[] args) {
        ShMem.startPEs(0);
        System.out.println("Hello from PE " + ShMem.getMyPE() + " of " + ShMem.getNumPEs());
    }
}
