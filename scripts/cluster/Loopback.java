import java.lang.reflect.Field;
import java.net.InetAddress;
import java.util.Arrays;

/**
 * Runs a main class with every listener on loopback. Beam's servers, which run any command that
 * they are sent, listen on all interfaces whatever host they are given. So this replaces the JVM's
 * idea of "any address".
 */
public final class Loopback {
  public static void main(String[] args) throws ReflectiveOperationException {
    Object addresses = open(InetAddress.class, "impl").get(null);
    open(addresses.getClass(), "anyLocalAddress").set(addresses, InetAddress.getLoopbackAddress());
    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }

  private static Field open(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
