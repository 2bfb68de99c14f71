package snapshots;

import io.javaoperatorsdk.operator.Operator;
import java.time.Duration;

/** An example operator: it keeps an immutable copy of a ConfigMap for each Snapshot. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws InterruptedException {
    var operator = new Operator();
    operator.register(new SnapshotReconciler("generated-name".equals(System.getenv("FLAW"))));
    operator.installShutdownHook(Duration.ofSeconds(5));
    operator.start();
    // The client's threads would not keep the JVM alive.
    Thread.currentThread().join();
  }
}
