package shmem;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;

/** Finds the installed native libraries, wherever the jar has been copied to. */
final class Loader {
    private static final String BINDING = "lib/libfarside-java.so";
    private static final String CORE = "lib/libfarside-core.so";

    private Loader() {}

    static void load() {
        Path prefix = findPrefix();
        // The C library would exit for want of it.
        if (!Files.isReadable(prefix.resolve(CORE))) {
            throw failure(prefix.resolve(CORE) + " is missing", null);
        }
        try {
            System.load(prefix.resolve(BINDING).toString());
            if (Library.checksum() != C.CHECKSUM) {
                throw failure("this jar is from another version of Farside than the one in " + prefix, null);
            }
        } catch (UnsatisfiedLinkError e) {
            throw failure(e.getMessage(), e);
        }
    }

    private static Path findPrefix() {
        String named = System.getenv(C.PREFIX_VARIABLE);
        if (named != null && !named.isEmpty()) {
            return Path.of(named).toAbsolutePath();
        }
        List<Path> prefixes = new ArrayList<>();
        addPrefix(prefixes, jar(), "share/java");
        for (String folder : System.getenv().getOrDefault("PATH", "").split(File.pathSeparator)) {
            addPrefix(prefixes, Path.of(folder, "farside"), "bin");
        }
        for (Path prefix : prefixes) {
            if (Files.exists(prefix.resolve(BINDING))) {
                return prefix;
            }
        }
        throw failure("there is no " + BINDING + " around the jar or on PATH; start the program with oshrun, or set "
                + C.PREFIX_VARIABLE + " to the PREFIX of make install", null);
    }

    /** Adds the prefix of a file that is installed in the given folder. */
    private static void addPrefix(List<Path> prefixes, Path file, String folder) {
        try {
            Path parent = file == null ? null : file.toRealPath().getParent();
            if (parent != null && parent.endsWith(folder)) {
                prefixes.add(parent.resolve(Path.of(folder).relativize(Path.of(""))).normalize());
            }
        } catch (IOException absent) {
            // Most folders on PATH have no such file.
        }
    }

    /** Returns the file that holds these classes, or null if they come from elsewhere. */
    private static Path jar() {
        CodeSource source = Loader.class.getProtectionDomain().getCodeSource();
        if (source == null || source.getLocation() == null || !source.getLocation().getProtocol().equals("file")) {
            return null;
        }
        try {
            return Path.of(source.getLocation().toURI());
        } catch (URISyntaxException | IllegalArgumentException notAPath) {
            return null;
        }
    }

    private static IllegalStateException failure(String cause, Throwable error) {
        return new IllegalStateException("startPEs: cannot load Farside's native library: " + cause, error);
    }
}
