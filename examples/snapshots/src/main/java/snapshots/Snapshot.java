package snapshots;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** Asks for a copy of a ConfigMap as it is now. */
@Group("snapshots.example.com")
@Version("v1")
public final class Snapshot extends CustomResource<Snapshot.Spec, Snapshot.Status>
    implements Namespaced {
  private static final long serialVersionUID = 1;

  public record Spec(String source, String note) {}

  public record Status(String copy) {}
}
