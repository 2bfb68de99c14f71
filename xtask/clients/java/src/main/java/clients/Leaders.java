package clients;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

final class Leaders {
  private Leaders() {}

  /** The second candidate leads once the first has stepped down, and not before. */
  static void handOver(KubernetesClient client) throws InterruptedException {
    BlockingQueue<String> events = new LinkedBlockingQueue<>();
    var first = stand(client, "first", events);
    Expect.next(events, "first leads");
    var second = stand(client, "second", events);
    Expect.next(events, "second follows first");
    first.cancel(true);
    Expect.next(events, "second leads");
    Expect.equal(client.leases().withName("leader").get().getSpec().getHolderIdentity(), "second");
    second.cancel(true);
  }

  private static CompletableFuture<?> stand(
      KubernetesClient client, String name, BlockingQueue<String> events) {
    var callbacks =
        new LeaderCallbacks(
            () -> events.add(name + " leads"),
            () -> {},
            leader -> {
              if (leader != null && !leader.isEmpty() && !leader.equals(name)) {
                events.add(name + " follows " + leader);
              }
            });
    var config =
        new LeaderElectionConfigBuilder()
            .withName(name)
            .withLock(new LeaseLock(client.getNamespace(), "leader", name))
            .withLeaseDuration(Duration.ofMinutes(5))
            .withRenewDeadline(Duration.ofMinutes(4))
            .withRetryPeriod(Duration.ofMillis(100))
            .withReleaseOnCancel(true)
            .withLeaderCallbacks(callbacks)
            .build();
    return client.leaderElector().withConfig(config).build().start();
  }
}
