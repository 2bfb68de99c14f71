package clients;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** fabric8 watches over WebSockets. */
final class Watches {
  private Watches() {}

  private record Recorder(BlockingQueue<String> events) implements ResourceEventHandler<ConfigMap> {
    @Override
    public void onAdd(ConfigMap map) {
      events.add("added " + map.getData().get("colour"));
    }

    @Override
    public void onUpdate(ConfigMap before, ConfigMap after) {
      events.add("updated " + after.getData().get("colour"));
    }

    @Override
    public void onDelete(ConfigMap map, boolean wasMissed) {
      events.add(wasMissed ? "missed a deletion" : "deleted " + map.getData().get("colour"));
    }
  }

  static void informer(KubernetesClient client) throws InterruptedException {
    BlockingQueue<String> events = new LinkedBlockingQueue<>();
    var watched = client.configMaps().withName("watched");
    client.resource(Writes.configMap("watched", "red")).create();
    try (var informer = watched.inform(new Recorder(events))) {
      Expect.next(events, "added red");
      // More than one frame of the client's can hold.
      ConfigMap large = Writes.configMap("watched", "blue");
      large.getData().put("padding", "é".repeat(100_000));
      client.resource(large).update();
      Expect.next(events, "updated blue");
      Expect.equal(informer.getStore().list().get(0).getData(), large.getData());
      watched.delete();
      Expect.next(events, "deleted blue");
    }
  }

  /** The client finds the kind by discovery, and waits by watching. */
  static void customResource(KubernetesClient client) throws Exception {
    var widgets = client.genericKubernetesResources("clients.example.com/v1", "Widget");
    var grown =
        widgets.informOnCondition(
            all -> all.stream().anyMatch(widget -> Map.of("size", 2).equals(widget.get("spec"))));
    var widget =
        new GenericKubernetesResourceBuilder()
            .withApiVersion("clients.example.com/v1")
            .withKind("Widget")
            .withNewMetadata()
            .withName("a")
            .endMetadata()
            .addToAdditionalProperties("spec", Map.of("size", 1))
            .build();
    widgets.resource(widget).create();
    widgets.withName("a").scale(2);
    Expect.equal(grown.get(Expect.PATIENCE_SECONDS, TimeUnit.SECONDS).size(), 1);
  }
}
