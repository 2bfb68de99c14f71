package clients;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.List;
import java.util.Map;

final class Writes {
  private static final String DEPLOYMENT =
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: web, image: "web:1"}]}
      """;

  private Writes() {}

  static ConfigMap configMap(String name, String colour) {
    return new ConfigMapBuilder()
        .withNewMetadata()
        .withName(name)
        .endMetadata()
        .addToData("colour", colour)
        .build();
  }

  static void configMaps(KubernetesClient client) {
    var settings = client.configMaps().resource(configMap("settings", "red"));
    ConfigMap created = settings.create();
    Expect.refusal(settings::create, "AlreadyExists");

    // This sends a JSON patch.
    settings.edit(map -> new ConfigMapBuilder(map).addToData("size", "large").build());
    ConfigMap merged =
        settings.patch(PatchContext.of(PatchType.JSON_MERGE), "{\"data\": {\"colour\": null}}");
    Expect.equal(merged.getData(), Map.of("size", "large"));
    Expect.refusal(() -> client.resource(created).update(), "Conflict");

    Expect.equal(settings.delete().size(), 1);
    Expect.equal(settings.get(), null);
    Expect.equal(settings.delete().size(), 0);
  }

  static void deployments(KubernetesClient client) {
    var web =
        client.resource(
            client.getKubernetesSerialization().unmarshal(DEPLOYMENT, Deployment.class));
    var container = web.create().getSpec().getTemplate().getSpec().getContainers().get(0);
    Expect.equal(container.getImagePullPolicy(), "IfNotPresent");
    Expect.equal(web.scale(3).getSpec().getReplicas(), 3);
    Deployment observed =
        web.editStatus(
            old -> new DeploymentBuilder(old).editStatus().withReplicas(2).endStatus().build());
    Expect.equal(observed.getStatus().getReplicas(), 2);
    Expect.equal(observed.getMetadata().getGeneration(), 2L);
  }

  static void serverSideApply(KubernetesClient client) {
    client.resource(configMap("applied", "red")).fieldManager("first").serverSideApply();
    var second = client.resource(configMap("applied", "blue")).fieldManager("second");
    Expect.refusal(second::serverSideApply, "Conflict");
    var owners = second.forceConflicts().serverSideApply().getMetadata().getManagedFields();
    Expect.equal(owners.stream().map(ManagedFieldsEntry::getManager).toList(), List.of("second"));
  }
}
