import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.*;
import java.util.*;
import java.util.function.IntToLongFunction;
import shmem.Addr;
import shmem.ShMem;

/** An element type, whose methods are called by name so that one test serves all. */
enum Type {
    Byte(1), Short(2), Int(4), Long(8), Float(4), Double(8);

    static final List<Type> ALL = List.of(values()), INTEGERS = List.of(Int, Long), WORDS = List.of(Int, Long, Float, Double);
    static final Set<Method> CALLED = new HashSet<>();
    private static final Map<String, List<Method>> METHODS = new HashMap<>();

    static {
        for (Class<?> api : List.of(Addr.class, ShMem.class)) {
            for (Method m : api.getMethods()) {
                METHODS.computeIfAbsent(m.getName(), name -> new ArrayList<>()).add(m);
            }
        }
    }

    final int width;

    Type(int width) {
        this.width = width;
    }

    Object of(long value) {
        return switch (this) {
            case Byte -> (Object) (byte) value;
            case Short -> (Object) (short) value;
            case Int -> (Object) (int) value;
            case Long -> (Object) value;
            case Float -> (Object) (float) value;
            case Double -> (Object) (double) value;
        };
    }

    Object array(int length, IntToLongFunction value) {
        Object array = Array.newInstance(List.of(byte.class, short.class, int.class, long.class, float.class, double.class).get(ordinal()), length);
        for (int i = 0; i < length; i++) {
            Array.set(array, i, of(value.applyAsLong(i)));
        }
        return array;
    }

    List<Object> list(int length, IntToLongFunction value) {
        return contents(array(length, value));
    }

    /** Returns an array and each kind of writable buffer, all with the same values. */
    List<Object> containers(int length, IntToLongFunction value) {
        List<Object> all = new ArrayList<>(List.of(array(length, value)));
        for (Object buffer : List.of(
                call(null, "new#Buffer", length),
                call(null, "slice", array(length + 1, i -> 0), 1),
                call(null, "slice", array(length + 3, i -> 0), 2, length),
                call(null, "slice", call(null, "new#Buffer", length + 1), 1),
                call(null, "slice", call(null, "new#Buffer", length + 3), 2, length),
                view(ByteBuffer.allocate(length * width)),
                view(ByteBuffer.allocateDirect(length * width).order(ByteOrder.BIG_ENDIAN)))) {
            for (int i = 0; i < length; i++) {
                set((Buffer) buffer, i, value.applyAsLong(i));
            }
            all.add(((Buffer) buffer).limit(length / 2).position(length / 4));
        }
        return all;
    }

    private Buffer view(ByteBuffer b) {
        return List.of(b, b.asShortBuffer(), b.asIntBuffer(), b.asLongBuffer(), b.asFloatBuffer(), b.asDoubleBuffer()).get(ordinal());
    }

    private void set(Buffer b, int i, long value) {
        switch (this) {
            case Byte -> ((ByteBuffer) b).put(i, (byte) value);
            case Short -> ((ShortBuffer) b).put(i, (short) value);
            case Int -> ((IntBuffer) b).put(i, (int) value);
            case Long -> ((LongBuffer) b).put(i, value);
            case Float -> ((FloatBuffer) b).put(i, value);
            case Double -> ((DoubleBuffer) b).put(i, value);
        }
    }

    Buffer readOnly(Buffer b) {
        return switch (this) {
            case Byte -> ((ByteBuffer) b).asReadOnlyBuffer();
            case Short -> ((ShortBuffer) b).asReadOnlyBuffer();
            case Int -> ((IntBuffer) b).asReadOnlyBuffer();
            case Long -> ((LongBuffer) b).asReadOnlyBuffer();
            case Float -> ((FloatBuffer) b).asReadOnlyBuffer();
            case Double -> ((DoubleBuffer) b).asReadOnlyBuffer();
        };
    }

    /** Returns all elements of an array or a buffer. */
    List<Object> contents(Object container) {
        List<Object> values = new ArrayList<>();
        Buffer b = container instanceof Buffer buffer ? buffer.duplicate().clear() : null;
        for (int i = 0; i < (b == null ? Array.getLength(container) : b.capacity()); i++) {
            values.add(b == null ? Array.get(container, i) : switch (this) {
                case Byte -> (Object) ((ByteBuffer) b).get(i);
                case Short -> (Object) ((ShortBuffer) b).get(i);
                case Int -> (Object) ((IntBuffer) b).get(i);
                case Long -> (Object) ((LongBuffer) b).get(i);
                case Float -> (Object) ((FloatBuffer) b).get(i);
                case Double -> (Object) ((DoubleBuffer) b).get(i);
            });
        }
        return values;
    }

    void fill(Addr addr, IntToLongFunction value) {
        Buffer view = (Buffer) call(addr, "as#Buffer");
        for (int i = 0; i < view.capacity(); i++) {
            set(view, i, value.applyAsLong(i));
        }
    }

    List<Object> read(Addr addr, int count) {
        return contents(call(addr, "as#Buffer", count));
    }

    /** Calls the method of Addr or ShMem that takes these arguments. In its name, # stands for the type. */
    Object call(Addr addr, String pattern, Object... arguments) {
        String name = pattern.replace("#", name());
        for (Method m : METHODS.get(name)) {
            if (takes(m, arguments)) {
                CALLED.add(m);
                try {
                    return m.invoke(addr, arguments);
                } catch (InvocationTargetException e) {
                    throw e.getCause() instanceof RuntimeException thrown ? thrown : new RuntimeException(e);
                } catch (IllegalAccessException e) {
                    throw new AssertionError(e);
                }
            }
        }
        throw new AssertionError("no " + name + " takes " + Arrays.toString(arguments));
    }

    private static boolean takes(Method m, Object[] arguments) {
        if (m.getParameterCount() != arguments.length) {
            return false;
        }
        Class<?>[] wanted = java.lang.invoke.MethodType.methodType(void.class, m.getParameterTypes()).wrap().parameterArray();
        for (int i = 0; i < wanted.length; i++) {
            if (!wanted[i].isInstance(arguments[i])) {
                return false;
            }
        }
        return true;
    }
}
