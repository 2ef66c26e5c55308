import static org.junit.Assert.assertEquals;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import shmem.*;

/** Checks that the tests call every public method: by reflection, or by a reference in their classes. */
final class Coverage {
    private Coverage() {}

    static void check() {
        List<String> arguments = new ArrayList<>(List.of("-c", "-p", "-cp", System.getProperty("java.class.path"), "Endings", "PE"));
        for (Class<?> test : Suite.TESTS) {
            arguments.add(test.getName());
        }
        StringWriter listing = new StringWriter();
        PrintWriter out = new PrintWriter(listing);
        assertEquals(0, ToolProvider.findFirst("javap").orElseThrow().run(out, out, arguments.toArray(new String[0])));
        String code = listing.toString();

        List<String> missing = new ArrayList<>();
        for (Class<?> api : List.of(ShMem.class, Addr.class, PSync.class, Team.class)) {
            for (Method m : api.getDeclaredMethods()) {
                if (Modifier.isPublic(m.getModifiers()) && !Type.CALLED.contains(m)
                        && !code.contains(reference(api, m.getName(), m.getReturnType(), m.getParameterTypes()))) {
                    missing.add(m.toString());
                }
            }
            for (Constructor<?> c : api.getConstructors()) {
                if (!code.contains(reference(api, "\"<init>\"", void.class, c.getParameterTypes()))) {
                    missing.add(c.toString());
                }
            }
        }
        assertEquals("methods that no test calls", List.of(), missing);
    }

    private static String reference(Class<?> api, String name, Class<?> result, Class<?>[] parameters) {
        return "shmem/" + api.getSimpleName() + "." + name + ":" + MethodType.methodType(result, parameters).toMethodDescriptorString();
    }
}
