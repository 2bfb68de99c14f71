package clients;

import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;

/** Ordinary work with fabric8. Takes a namespace and `api` or `exec`, and fails on any surprise. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws Exception {
    // A retry would hide a failure.
    var config = new ConfigBuilder().withNamespace(arguments[0]).withRequestRetryBackoffLimit(0);
    try (KubernetesClient client =
        new KubernetesClientBuilder().withConfig(config.build()).build()) {
      switch (arguments[1]) {
        case "api" -> {
          Writes.configMaps(client);
          Writes.deployments(client);
          Writes.serverSideApply(client);
          Watches.informer(client);
          Watches.customResource(client);
          Leaders.handOver(client);
        }
        case "exec" -> Pods.execAndLogs(client);
        default -> throw new IllegalArgumentException(arguments[1]);
      }
    }
  }
}
