import java.lang.reflect.Field;
import java.net.InetAddress;
import java.util.Arrays;

/** Runs a main class of Flink or Beam as a member of a local cluster. */
public final class Launch {
  public static void main(String[] args) throws ReflectiveOperationException {
    // Beam's servers run any command that they are sent, and listen on all interfaces whatever host
    // they are given. So "any address" becomes loopback.
    Object addresses = open(InetAddress.class, "impl").get(null);
    open(addresses.getClass(), "anyLocalAddress").set(addresses, InetAddress.getLoopbackAddress());
    // The job server uploads the jars named here with each job. Every member has them already.
    System.setProperty("java.class.path", System.getProperty("java.class.path").split(":")[0]);
    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }

  private static Field open(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
