package clients;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

final class Expect {
  static final long PATIENCE_SECONDS = 60;

  private Expect() {}

  static void equal(Object found, Object expected) {
    if (!Objects.equals(found, expected)) {
      throw new AssertionError("expected " + expected + ", and found " + found);
    }
  }

  static void next(BlockingQueue<String> events, String expected) throws InterruptedException {
    equal(events.poll(PATIENCE_SECONDS, TimeUnit.SECONDS), expected);
  }

  static void refusal(Runnable request, String reason) {
    try {
      request.run();
    } catch (KubernetesClientException refusal) {
      equal(refusal.getStatus() == null ? refusal : refusal.getStatus().getReason(), reason);
      return;
    }
    throw new AssertionError("expected " + reason + ", and the request succeeded");
  }
}
