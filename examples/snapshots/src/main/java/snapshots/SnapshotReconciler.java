package snapshots;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import io.javaoperatorsdk.operator.processing.retry.GradualRetry;
import java.net.HttpURLConnection;
import java.util.List;

// By default the SDK gives up after five tries, which an outage outlasts.
@GradualRetry(maxAttempts = -1, maxInterval = 30_000)
final class SnapshotReconciler implements Reconciler<Snapshot> {
  /** The planted flaw. */
  private final boolean generatesNames;

  SnapshotReconciler(boolean generatesNames) {
    this.generatesNames = generatesNames;
  }

  @Override
  public List<EventSource<?, Snapshot>> prepareEventSources(EventSourceContext<Snapshot> context) {
    var copies = InformerEventSourceConfiguration.from(ConfigMap.class, Snapshot.class).build();
    return List.of(new InformerEventSource<>(copies, context));
  }

  @Override
  public UpdateControl<Snapshot> reconcile(Snapshot snapshot, Context<Snapshot> context) {
    // This reads the informer's cache, which may not show a copy that has just been made.
    String copy =
        context
            .getSecondaryResource(ConfigMap.class)
            .map(cached -> cached.getMetadata().getName())
            .orElseGet(() -> makeCopy(snapshot, context.getClient()));
    var status = new Snapshot.Status(copy);
    if (status.equals(snapshot.getStatus())) {
      return UpdateControl.noUpdate();
    }
    snapshot.setStatus(status);
    return UpdateControl.patchStatus(snapshot);
  }

  /** Returns the copy's name. */
  private String makeCopy(Snapshot snapshot, KubernetesClient client) {
    String namespace = snapshot.getMetadata().getNamespace();
    var maps = client.configMaps().inNamespace(namespace);
    var metadata = new ObjectMetaBuilder().withNamespace(namespace);
    if (generatesNames) {
      metadata.withGenerateName("snapshot-");
    } else {
      // The name follows from the Snapshot, so the server refuses a second copy.
      metadata.withName("snapshot-" + snapshot.getMetadata().getUid());
    }
    ConfigMap source = maps.withName(snapshot.getSpec().source()).require();
    ConfigMap copy =
        new ConfigMapBuilder(source).withMetadata(metadata.build()).withImmutable(true).build();
    copy.addOwnerReference(snapshot);
    try {
      return maps.resource(copy).create().getMetadata().getName();
    } catch (KubernetesClientException refusal) {
      if (generatesNames || refusal.getCode() != HttpURLConnection.HTTP_CONFLICT) {
        throw refusal;
      }
      return metadata.getName();
    }
  }
}
