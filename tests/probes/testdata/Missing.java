// Waits for a line, and then has the JDK's native code throw an exception through the JNI.
public class Missing {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        System.in.read();
        try {
            new java.io.FileInputStream("/no/such/file").close();
        } catch (java.io.FileNotFoundException expected) {
            System.out.println("thrown");
        }
    }
}
